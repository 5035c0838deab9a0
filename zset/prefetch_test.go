package zset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func TestPrefetchTakesAnyHintAndChangesNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	scores := []float64{math.NaN(), math.Inf(-1), -1, 0, 7, 500, math.Inf(1)}
	sets, sizes := []*Set{nil}, []int{0, 1, 100, 5000, 20_000}
	for _, size := range sizes {
		var plain, unpacked Set
		unpacked.Unpack()
		for i := range size {
			plain.Add(fmt.Append(nil, i), float64(i%1000), 0, DefaultLimits())
			unpacked.Add(fmt.Append(nil, i), float64(i%1000), 0, DefaultLimits())
		}
		sets = append(sets, &plain, &unpacked)
	}
	for range 200 {
		hints := make([]Hint, rng.IntN(50))
		for i := range hints {
			member := fmt.Append(nil, rng.IntN(1<<rng.IntN(14)))
			hints[i] = Hint{sets[rng.IntN(len(sets))], member, Use(rng.IntN(4)), scores[rng.IntN(len(scores))]}
		}
		if allocs := testing.AllocsPerRun(2, func() { PrefetchSets(sets); Prefetch(hints) }); allocs != 0 {
			t.Fatalf("%v allocations", allocs)
		}
	}
	for k, s := range sets[1:] {
		size := sizes[k/2]
		for i := range size {
			if score, ok := s.Score(fmt.Append(nil, i)); !ok || score != float64(i%1000) || s.Len() != size {
				t.Fatalf("%d members: member %d now has %v, %v", size, i, score, ok)
			}
		}
	}
}

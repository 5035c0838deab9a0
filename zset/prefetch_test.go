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
	for _, size := range []int{0, 1, 100, 5000} {
		var s Set
		s.Unpack()
		for i := range size {
			s.Add(fmt.Append(nil, i), float64(i%1000), 0, DefaultLimits())
		}
		hints := make([]Hint, 50)
		for i := range hints {
			hints[i] = Hint{fmt.Append(nil, rng.IntN(2*size+1)), Use(rng.IntN(4)), scores[rng.IntN(len(scores))]}
		}
		if allocs := testing.AllocsPerRun(5, func() { s.Prefetch(hints) }); allocs != 0 {
			t.Errorf("%d members: %v allocations", size, allocs)
		}
		for i := range size {
			if score, ok := s.Score(fmt.Append(nil, i)); !ok || score != float64(i%1000) || s.Len() != size {
				t.Fatalf("%d members: member %d now has %v, %v", size, i, score, ok)
			}
		}
	}
}

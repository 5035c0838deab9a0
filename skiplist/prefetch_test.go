package skiplist

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestDescentsOfUnequalListsEndWhereInsertWould(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var lists []*List
	for _, size := range []int{1, 200, 3000, 20_000} {
		l := New(nil)
		for i := range size {
			l.Insert(rng.Float64(), fmt.Append(nil, i))
		}
		lists = append(lists, l)
	}
	for range 100 {
		var (
			hints [prefetchWidth]ScoreHint
			nodes [prefetchWidth]uint32
		)
		for i := range hints {
			hints[i] = ScoreHint{lists[rng.IntN(len(lists))], rng.Float64()}
		}
		descendTogether(hints[:], nodes[:])
		for i, h := range hints {
			if want := h.List.locate(h.Score, nil); nodes[i] != want {
				t.Fatalf("score %v among %d: node %d, want %d", h.Score, h.List.Len(), nodes[i], want)
			}
		}
	}
}

package zset

import (
	"math/rand/v2"
	"slices"

	"github.com/zdelay/zdelay/skiplist"
)

// MaxSample is the most members that [Set.Sample] picks.
const MaxSample = 32

// Sample visits count distinct members, each choice and each order being equally
// likely. visit must not change the set. Sample panics unless
// 0 <= count <= min(Len, MaxSample).
func (s *Set) Sample(rng *rand.Rand, count int, visit func(member []byte, score float64)) {
	s.mustBeRange(0, count)
	if s.large != nil {
		var picks [MaxSample]skiplist.Cursor
		s.large.list.Sample(rng, picks[:count])
		for _, c := range picks[:count] {
			visit(c.Member(), c.Score())
		}
		return
	}
	var buf [MaxSample]int
	for ranks, i := buf[:count], 0; i < count; {
		if ranks[i] = rng.IntN(s.Len()); !slices.Contains(ranks[:i], ranks[i]) {
			visit(s.At(ranks[i]))
			i++
		}
	}
}

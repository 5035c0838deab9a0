package zset

import (
	"math/rand/v2"
	"testing"
)

func TestFromSortedEqualsAdding(t *testing.T) {
	for seed, members := range []int{1, 2, 40, 49, 60, 128, 129, 200, 4000} {
		for _, limits := range []Limits{{}, DefaultLimits(), {Entries: 128, Value: 500}} {
			p := &pair{T: t, rng: rand.New(rand.NewPCG(uint64(seed), 2)), set: new(Set), limits: limits, members: members}
			for range min(10*members, 5000) {
				p.add()
			}
			var entries []Entry
			for member, score := range p.set.Ascend(0, p.set.Len()) {
				entries = append(entries, Entry{Member: member, Score: score})
			}
			added := p.set
			if p.set = FromSorted(entries, limits); p.set.Packed() != added.Packed() {
				t.Fatalf("%d members within %v: Packed() = %v", len(entries), limits, p.set.Packed())
			}
			for _, e := range entries {
				clear(e.Member) // the set must have its own copy
			}
			p.checkRange(0, len(p.model))
			for range 300 {
				p.query()
				p.add()
				p.remove()
			}
			p.checkRange(0, len(p.model))
		}
	}
}

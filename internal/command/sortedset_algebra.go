package command

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/zdelay/zdelay/internal/dict"
	"github.com/zdelay/zdelay/internal/keyspace"
)

type setOperation uint8

const (
	union setOperation = iota
	intersection
	difference
)

// A source is one input of a set operation.
type source struct {
	set    keyspace.Scored
	weight float64
}

// A scoredMember aliases the source that it came from.
type scoredMember struct {
	member []byte
	score  float64
}

type scoredMembers []scoredMember

func (ms scoredMembers) all(yield func([]byte, float64) bool) {
	for _, m := range ms {
		if !yield(m.member, m.score) {
			return
		}
	}
}

// aggregate is how the scores of one member in several sources become one.
type aggregate uint8

const (
	aggregateSum aggregate = iota
	aggregateMin
	aggregateMax
	aggregateCount // the sum of the weights
)

// weigh returns what a score in s contributes.
func (a aggregate) weigh(s *source, score float64) float64 {
	if a == aggregateCount {
		return s.weight
	}
	return float64(s.weight * score) // the conversion forbids a fused multiply-add
}

func (a aggregate) merge(total, score float64) float64 {
	switch {
	case a == aggregateSum || a == aggregateCount:
		return zeroIfNaN(total + score)
	case a == aggregateMin && score < total, a == aggregateMax && score > total:
		return score
	default:
		return total
	}
}

// zeroIfNaN gives inf - inf and 0 × inf the value that they have in Redis.
func zeroIfNaN(f float64) float64 {
	if math.IsNaN(f) {
		return 0
	}
	return f
}

// compute returns the result of op in sorted-set order.
func (comb *combination) compute(op setOperation) (result scoredMembers) {
	switch op {
	case union:
		result = comb.union().members
	case intersection:
		for member, score := range comb.common {
			result = append(result, scoredMember{member, score})
		}
	case difference:
		if result = comb.difference(); comb.sources[0].set.Sorted() {
			return result
		}
	}
	slices.SortFunc(result, func(a, b scoredMember) int {
		if a.score != b.score {
			return cmp.Compare(a.score, b.score)
		}
		return bytes.Compare(a.member, b.member)
	})
	return result
}

// smallestFirst puts the sources in the order in which Redis adds their scores,
// which shows in the last digit of a sum.
func (comb *combination) smallestFirst() {
	slices.SortStableFunc(comb.sources, func(a, b source) int { return a.set.Len() - b.set.Len() })
}

// A tally is the members of a union so far, indexed by name.
type tally struct {
	members scoredMembers
	index   dict.Dict
}

func (t *tally) find(hash uint32, member []byte) *scoredMember {
	for p := t.index.Probe(hash); p.Next(); {
		if m := &t.members[p.Ref()]; bytes.Equal(m.member, member) {
			return m
		}
	}
	return nil
}

func (comb *combination) union() *tally {
	comb.smallestFirst()
	t := &tally{members: make(scoredMembers, 0, comb.sources[len(comb.sources)-1].set.Len())}
	for i := range comb.sources {
		s := &comb.sources[i]
		for member, score := range s.set.All {
			score = zeroIfNaN(comb.aggregate.weigh(s, score))
			hash := t.index.Hash(member)
			if m := t.find(hash, member); m != nil {
				m.score = comb.aggregate.merge(m.score, score)
				continue
			}
			t.index.Insert(hash, uint32(len(t.members)))
			t.members = append(t.members, scoredMember{member, score})
		}
	}
	return t
}

// common yields the members of the intersection, in no order.
func (comb *combination) common(yield func([]byte, float64) bool) {
	comb.smallestFirst()
	first, others := &comb.sources[0], comb.sources[1:]
members:
	for member, score := range first.set.All {
		total := zeroIfNaN(comb.aggregate.weigh(first, score))
		for i := range others {
			score, ok := others[i].set.Score(member)
			if !ok {
				continue members
			}
			total = comb.aggregate.merge(total, comb.aggregate.weigh(&others[i], score))
		}
		if !yield(member, total) {
			return
		}
	}
}

func (comb *combination) difference() (result scoredMembers) {
	first, others := &comb.sources[0].set, comb.sources[1:]
	excluded := func(member []byte) bool {
		return slices.ContainsFunc(others, func(s source) bool {
			_, ok := s.set.Score(member)
			return ok
		})
	}
	// Many small sets are cheaper to merge once than to ask one by one.
	total := 0
	for i := range others {
		total += others[i].set.Len()
	}
	if total < first.Len()*(len(others)-1)/2 {
		merged := (&combination{sources: others}).union()
		excluded = func(member []byte) bool { return merged.find(merged.index.Hash(member), member) != nil }
	}
	for member, score := range first.All {
		if !excluded(member) {
			result = append(result, scoredMember{member, score})
		}
	}
	return result
}

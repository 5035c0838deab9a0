package zset

import (
	"github.com/zdelay/zdelay/listpack"
	"github.com/zdelay/zdelay/skiplist"
)

// An Entry is a member and its score.
type Entry = skiplist.Entry

// FromSorted returns a set of copies of the entries, packed if they are within
// limits. It is several times faster than adding them. The entries must be in
// the order of a set, with no member twice and no score that is NaN.
func FromSorted(entries []Entry, limits Limits) *Set {
	if limits.admit(entries) {
		return &Set{packed: packSorted(entries)}
	}
	z := newLarge()
	z.list.Fill(entries)
	z.nodes.Reserve(len(entries))
	for c := z.list.At(0); c.Valid(); c = c.Next() {
		z.nodes.Insert(z.nodes.Hash(c.Member()), c.Node())
	}
	return &Set{large: z}
}

func (limits Limits) admit(entries []Entry) bool {
	const pairOverhead = 20 // at most: a score, and the framing of it and its member
	if len(entries) > limits.Entries {
		return false
	}
	room := maxPackedBytes
	for _, e := range entries {
		if len(e.Member) > min(limits.Value, room) {
			return false
		}
		room -= len(e.Member) + pairOverhead
	}
	return true
}

func packSorted(entries []Entry) (p packed) {
	values, scores := make([]listpack.Value, 0, 2*len(entries)), make([]scoreBytes, len(entries))
	for i, e := range entries {
		values = append(values, listpack.String(e.Member), encodeScore(e.Score, &scores[i]))
	}
	p.list = p.list.Append(values...)
	return p
}

package zset

import "github.com/zdelay/zdelay/skiplist"

// Snapshot visits the members that the set has now, each once, however the set
// changes meanwhile. A packed set is visited at once, and the result is nil. For
// any other, see [skiplist.List.Snapshot].
func (s *Set) Snapshot(visit func(member []byte, score float64)) *skiplist.Snapshot {
	if s.large != nil {
		return s.large.list.Snapshot(visit)
	}
	for member, score := range s.Ascend(0, s.Len()) {
		visit(member, score)
	}
	return nil
}

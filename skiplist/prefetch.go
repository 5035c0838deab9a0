package skiplist

import "runtime"

// One operation on a large list is a chain of cache misses, each of which needs
// the one before. The chains of different operations are independent, so the
// functions here take one step of each in a tight loop, and the processor
// overlaps the misses. Go has no prefetch instruction: they load, and keep a sum
// alive so that the compiler leaves the loads in.

const (
	prefetchWidth = 32
	cacheLine     = 64
)

// PrefetchMembers brings into cache what [List.Find] needs for each member in
// the node of the same index, and with links also what its rank or its removal
// needs. It looks at the first 32, and changes nothing.
func (l *List) PrefetchMembers(nodes []uint32, members [][]byte, links bool) {
	nodes = nodes[:min(len(nodes), prefetchWidth)]
	sum := l.touchSlots(nodes)
	var found [prefetchWidth][]byte
	for i, id := range nodes {
		found[i] = l.nodes.At(id).firstMarked(markOf(members[i]))
	}
	for _, member := range found[:len(nodes)] {
		if len(member) > 0 {
			sum += uint32(member[0]) + uint32(member[len(member)-1])
		}
	}
	if links {
		sum += l.touchLinks(nodes)
	}
	runtime.KeepAlive(sum)
}

// PrefetchScores brings into cache what [List.Insert] needs for each score. It
// looks at the first 32, and changes nothing.
func (l *List) PrefetchScores(scores []float64) {
	if l.length == 0 {
		return
	}
	var ids [prefetchWidth]uint32
	nodes := ids[:min(len(scores), prefetchWidth)]
	l.descendTogether(scores[:len(nodes)], nodes)
	sum := l.touchSlots(nodes)
	for _, id := range nodes {
		// The new member's bytes go just below the others.
		if n := l.nodes.At(id); n.low > 0 {
			sum += uint32(n.page[n.low-1])
		}
	}
	runtime.KeepAlive(sum)
}

// descendTogether sets at[i], which starts as the head, to the last node that
// may hold scores[i]. All the descents move one link at a time, and loading is
// kept apart from deciding, since a mispredicted branch would end the overlap.
func (l *List) descendTogether(scores []float64, at []uint32) {
	var (
		moving [prefetchWidth]int
		seen   [prefetchWidth]link
	)
	for h := len(l.levels) - 1; h >= 0; h-- {
		links := &l.levels[h]
		for i := range scores {
			moving[i] = i
		}
		for count := len(scores); count > 0; {
			for _, i := range moving[:count] {
				seen[i] = *links.At(at[i])
			}
			still := 0
			for _, i := range moving[:count] {
				at[i], moving[still] = seen[i].next, i
				if scores[i] > seen[i].fence {
					still++
				}
			}
			count = still
		}
		for i := range scores {
			if at[i] = seen[i].down; h == 0 {
				at[i] = seen[i].node
			}
		}
	}
}

// touchSlots loads the headers of the nodes, and then their slots.
func (l *List) touchSlots(nodes []uint32) (sum uint32) {
	for _, id := range nodes {
		sum += l.nodes.At(id).link
	}
	for _, id := range nodes {
		n := l.nodes.At(id)
		for at := 0; at < n.len()*slotSize; at += cacheLine {
			sum += uint32(n.page[at])
		}
	}
	return sum
}

// touchLinks loads the lowest links over each node. Higher ones stay in cache.
func (l *List) touchLinks(nodes []uint32) (sum uint32) {
	const coldLevels = 3
	var at [prefetchWidth]uint32
	for i, id := range nodes {
		at[i] = l.nodes.At(id).link
	}
	for h := range min(coldLevels, len(l.levels)) {
		links := &l.levels[h]
		for i := range nodes {
			k := links.At(at[i])
			sum += links.At(k.prev).span
			at[i] = k.up
		}
	}
	return sum
}

// firstMarked returns the first member with the given mark, without reading it.
func (n *node) firstMarked(mark uint16) []byte {
	if i := n.nextMarked(0, mark); i >= 0 {
		return n.member(i)
	}
	return nil
}

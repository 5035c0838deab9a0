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

// A MemberHint announces a call of [List.Find], for [PrefetchMembers].
type MemberHint struct {
	List   *List
	Node   uint32
	Member []byte
}

// A ScoreHint announces a call of [List.Insert], for [PrefetchScores].
type ScoreHint struct {
	List  *List
	Score float64
}

// PrefetchMembers brings into cache what finding each member needs, and with
// links also what its rank or its removal needs. It looks at the first 32 hints,
// and changes nothing.
func PrefetchMembers(hints []MemberHint, links bool) {
	hints = hints[:min(len(hints), prefetchWidth)]
	var (
		nodes [prefetchWidth]*node
		found [prefetchWidth][]byte
	)
	for i := range hints {
		nodes[i] = hints[i].List.nodes.At(hints[i].Node)
	}
	slots := maxEntries
	if !links { // a search stops halfway on average, and the processor follows one that goes on
		slots /= 2
	}
	sum := touchSlots(nodes[:len(hints)], slots)
	for i := range hints {
		found[i] = nodes[i].firstMarked(markOf(hints[i].Member))
	}
	for _, member := range found[:len(hints)] {
		if len(member) > 0 {
			sum += uint32(member[0]) + uint32(member[len(member)-1])
		}
	}
	if links {
		sum += touchLinks(hints, nodes[:len(hints)])
	}
	runtime.KeepAlive(sum)
}

// PrefetchScores brings into cache what inserting each score needs. It looks at
// the first 32 hints, and changes nothing.
func PrefetchScores(hints []ScoreHint) {
	// The tail of a long list stays in cache. Short lists may be many, and all cold.
	const longList = 1 << 14
	cold := make([]ScoreHint, 0, prefetchWidth)
	for _, h := range hints[:min(len(hints), prefetchWidth)] {
		if l := h.List; l.length > 0 && (l.length < longList || !l.nearTail(h.Score)) {
			cold = append(cold, h)
		}
	}
	var ids [prefetchWidth]uint32
	descendTogether(cold, ids[:len(cold)])
	nodes := make([]*node, 0, prefetchWidth)
	for i, h := range cold {
		nodes = append(nodes, h.List.nodes.At(ids[i]))
	}
	sum := touchSlots(nodes, maxEntries)
	for _, n := range nodes {
		// The new member's bytes go just below the others.
		if n.low > 0 {
			sum += uint32(n.page[n.low-1])
		}
	}
	runtime.KeepAlive(sum)
}

// descendTogether sets at[i], which starts as the head, to the last node that
// may hold the score of hints[i]. All the descents move one link at a time, and
// loading is kept apart from deciding, since a mispredicted branch would end the
// overlap.
func descendTogether(hints []ScoreHint, at []uint32) {
	var (
		levels [prefetchWidth]*level
		moving [prefetchWidth]int
		seen   [prefetchWidth]link
	)
	height := 0
	for _, hint := range hints {
		height = max(height, len(hint.List.levels))
	}
	for h := height - 1; h >= 0; h-- {
		count := 0
		for i, hint := range hints {
			if h < len(hint.List.levels) {
				levels[i], moving[count] = &hint.List.levels[h], i
				count++
			}
		}
		for count > 0 {
			for _, i := range moving[:count] {
				seen[i] = *levels[i].At(at[i])
			}
			still := 0
			for _, i := range moving[:count] {
				at[i], moving[still] = seen[i].next, i
				if hints[i].Score > seen[i].fence {
					still++
				}
			}
			count = still
		}
		for i := range hints { // a list that is not this tall has seen a zero link, and stays at its head
			if at[i] = seen[i].down; h == 0 {
				at[i] = seen[i].node
			}
		}
	}
}

// touchSlots loads the headers of the nodes, and then up to count slots of each.
// The first slots go ahead, to have their addresses translated together.
func touchSlots(nodes []*node, count int) (sum uint32) {
	for _, n := range nodes {
		sum += n.link
	}
	for _, n := range nodes {
		if len(n.page) > 0 {
			sum += uint32(n.page[0])
		}
	}
	for _, n := range nodes {
		slots := n.page[:min(n.len(), count)*slotSize]
		for at := cacheLine; at < len(slots); at += cacheLine {
			sum += uint32(slots[at])
		}
	}
	return sum
}

// touchLinks loads the lowest links over each node. Higher ones stay in cache.
func touchLinks(hints []MemberHint, nodes []*node) (sum uint32) {
	const coldLevels = 3
	var at [prefetchWidth]uint32
	for i, n := range nodes {
		at[i] = n.link
	}
	for h := range coldLevels {
		for i := range hints {
			if levels := hints[i].List.levels; h < len(levels) {
				k := levels[h].At(at[i])
				sum += levels[h].At(k.prev).span
				at[i] = k.up
			}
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

package skiplist

// A node with fewer than thinEntries merges with a neighbour, if together they
// have at most mergedEntries. The gap up to maxEntries keeps a merged node from
// splitting again at once.
const (
	thinEntries   = maxEntries / 4
	mergedEntries = maxEntries * 3 / 4
)

// split makes room for an entry with the given score at index i of a full node,
// and returns the node and index where the entry now belongs.
//
// An entry beyond either end of the list starts a node of its own, with a page
// as large as its neighbour needs. So a queue fills each page once and moves
// no entry.
func (l *List) split(id uint32, i int, score float64) (uint32, int) {
	const half = maxEntries / 2
	freshID := l.nodes.Alloc()
	full, fresh := l.edit(id), l.edit(freshID)
	switch {
	case i == maxEntries && full.link == l.tail():
		l.pages.reserve(fresh, full.used())
		l.addTower(full.link, freshID, score)
		return freshID, 0
	case i == 0 && full.link == head:
		l.pages.reserve(fresh, full.used())
		l.seat(head, freshID)
		l.addTower(head, id, full.score(0))
		return freshID, 0
	}
	l.transfer(id, half, freshID, 0)
	l.pages.trim(full)
	l.addTower(full.link, freshID, fresh.score(0))
	if i > half {
		return freshID, i - half
	}
	return id, i
}

// tidy merges or shrinks a node that has lost entries. The nodes at the ends
// are left alone, since a queue is about to empty or fill them.
func (l *List) tidy(id uint32) {
	n := l.nodes.At(id)
	k := l.base(n.link)
	switch {
	case n.link == head || k.next == head:
	case n.len() < thinEntries && k.span+l.base(k.prev).span <= mergedEntries:
		l.merge(k.prev, n.link)
	case n.len() < thinEntries && k.span+l.base(k.next).span <= mergedEntries:
		l.merge(n.link, k.next)
	default:
		l.pages.trim(n)
	}
}

// merge joins the nodes at two adjacent base links under the left tower. The
// entries of the smaller node move into the larger.
func (l *List) merge(left, right uint32) {
	a, b := *l.base(left), *l.base(right)
	l.removeTower(right)
	if a.span >= b.span {
		l.transfer(b.node, 0, a.node, int(a.span))
		l.freeNode(b.node)
	} else {
		l.transfer(a.node, 0, b.node, 0)
		l.seat(left, b.node)
		l.freeNode(a.node)
	}
}

// dropNode removes an empty node from a list that has others. The head tower
// has to stay, so it adopts the node of its successor.
func (l *List) dropNode(id uint32) {
	tower := l.nodes.At(id).link
	if tower == head {
		tower = l.base(head).next
		l.seat(head, l.base(tower).node)
	}
	l.removeTower(tower)
	l.freeNode(id)
}

func (l *List) freeNode(id uint32) {
	l.pages.put(l.nodes.At(id).page)
	l.nodes.Free(id)
	l.measureFrame()
}

// transfer moves the entries from start on out of one node, to index i of
// another, and reports each move. It leaves the spans to the caller.
func (l *List) transfer(from uint32, start int, to uint32, i int) {
	src, dst := l.edit(from), l.edit(to)
	need := 0
	for j := start; j < src.len(); j++ {
		member := src.member(j)
		need += slotSize + inlineSize(member)
		if l.moved != nil {
			l.moved(member, from, to)
		}
	}
	l.pages.reserve(dst, need)
	dst.take(i, src, start)
}

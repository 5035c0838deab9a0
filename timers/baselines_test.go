package timers_test

// A queue is a timer structure under comparison. Timers are numbered from 0,
// and advance is called for every tick in turn.
type queue interface {
	add(id int32, deadline int64)
	cancel(id int32)
	advance(now int64, fire func(id int32))
}

type counts struct {
	comparisons int // of a timer's deadline or rounds, without the check that ends a tick
	moves       int // of a timer from one place in the structure to another
}

func (c *counts) work() counts { return *c }

// heap is a d-ary min-heap that tracks positions, so that cancel removes at once.
type heap struct {
	counts
	shift    int // log2 of d
	entries  []heapEntry
	position []int32
}

type heapEntry struct {
	deadline int64
	id       int32
}

func newHeap(shift, n int) *heap {
	return &heap{shift: shift, entries: make([]heapEntry, 0, n), position: make([]int32, n)}
}

func (h *heap) add(id int32, deadline int64) {
	h.entries = append(h.entries, heapEntry{})
	h.set(h.up(len(h.entries)-1, deadline), heapEntry{deadline, id})
}

func (h *heap) cancel(id int32) { h.remove(int(h.position[id])) }

func (h *heap) advance(now int64, fire func(int32)) {
	for len(h.entries) > 0 && h.entries[0].deadline <= now {
		h.comparisons++
		id := h.entries[0].id
		h.remove(0)
		fire(id)
	}
}

func (h *heap) remove(hole int) {
	n := len(h.entries) - 1
	last := h.entries[n]
	h.entries = h.entries[:n]
	if hole == n {
		return
	}
	to := h.up(hole, last.deadline)
	if to == hole {
		to = h.down(hole, last.deadline)
	}
	h.moves++
	h.set(to, last)
}

func (h *heap) set(i int, e heapEntry) { h.entries[i], h.position[e.id] = e, int32(i) }

// up raises a hole until deadline fits in it, and returns where it ends.
func (h *heap) up(hole int, deadline int64) int {
	for hole > 0 {
		parent := (hole - 1) >> h.shift
		h.comparisons++
		if h.entries[parent].deadline <= deadline {
			break
		}
		h.moves++
		h.set(hole, h.entries[parent])
		hole = parent
	}
	return hole
}

// down lowers a hole until deadline fits in it, and returns where it ends.
func (h *heap) down(hole int, deadline int64) int {
	for {
		first := hole<<h.shift + 1
		end := min(first+1<<h.shift, len(h.entries))
		least, leastDeadline := hole, deadline
		for child := first; child < end; child++ {
			if d := h.entries[child].deadline; d < leastDeadline {
				least, leastDeadline = child, d
			}
		}
		h.comparisons += max(end-first, 0)
		if least == hole {
			return hole
		}
		h.moves++
		h.set(hole, h.entries[least])
		hole = least
	}
}

// buckets is a row of circular lists. Their heads follow the timers in nodes.
type buckets struct {
	counts
	now       int64
	nodes     []bucketNode
	firstHead int32
}

type bucketNode struct{ prev, next, rounds int32 }

func newBuckets(lists, n int, now int64) buckets {
	b := buckets{now: now, nodes: make([]bucketNode, n+lists), firstHead: int32(n)}
	for head := b.firstHead; int(head) < len(b.nodes); head++ {
		b.nodes[head] = bucketNode{prev: head, next: head}
	}
	return b
}

func (b *buckets) head(list int64) int32 { return b.firstHead + int32(list) }

func (b *buckets) push(head, id, rounds int32) {
	tail := b.nodes[head].prev
	b.nodes[id] = bucketNode{tail, head, rounds}
	b.nodes[tail].next, b.nodes[head].prev = id, id
}

func (b *buckets) cancel(id int32) {
	n := b.nodes[id]
	b.nodes[n.prev].next, b.nodes[n.next].prev = n.next, n.prev
}

// roundsWheel has one level. A timer counts the turns that it has left to wait.
type roundsWheel struct{ buckets }

const roundsSlots = 512

func (w *roundsWheel) add(id int32, deadline int64) {
	w.push(w.head(deadline%roundsSlots), id, int32((deadline-w.now-1)/roundsSlots))
}

func (w *roundsWheel) advance(now int64, fire func(int32)) {
	w.now = now
	head := w.head(now % roundsSlots)
	for id := w.nodes[head].next; id != head; id = w.nodes[id].next {
		w.comparisons++
		if w.nodes[id].rounds > 0 {
			w.nodes[id].rounds--
			continue
		}
		w.cancel(id)
		fire(id)
	}
}

// coarseWheel has levels but no cascade. Each level's slots are eight times as
// wide as those below, and a deadline is rounded up to the start of a slot.
type coarseWheel struct{ buckets }

const (
	coarseLevels = 5
	coarseSlots  = 64
	coarseShift  = 3
)

func (w *coarseWheel) slot(level, tick int64) int32 {
	return w.head(level*coarseSlots + tick>>(level*coarseShift)%coarseSlots)
}

func (w *coarseWheel) add(id int32, deadline int64) {
	for level := int64(0); ; level++ {
		w.comparisons++
		if width := int64(1) << (level * coarseShift); deadline-w.now < (coarseSlots-1)*width {
			w.push(w.slot(level, deadline+width-1), id, 0)
			return
		}
	}
}

func (w *coarseWheel) advance(now int64, fire func(int32)) {
	w.now = now
	for level := int64(0); level < coarseLevels && now&(1<<(level*coarseShift)-1) == 0; level++ {
		head := w.slot(level, now)
		for id := w.nodes[head].next; id != head; id = w.nodes[head].next {
			w.cancel(id)
			fire(id)
		}
	}
}

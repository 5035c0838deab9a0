package timers

const (
	digitBits = 6
	slots     = 1 << digitBits
	levels    = (64 + digitBits - 1) / digitBits

	// The backlogs form one more row of lists after the levels.
	backlogRow = levels
	firstTimer = backlogRow*slots + levels
)

// A ref names a node of a circular list: a list's head below firstTimer, and a
// timer from there on. Ref 0 is never linked, because no deadline that is after
// the cursor has 0 as its highest differing digit.
type ref uint32

type links struct{ prev, next ref }

type timer[T any] struct {
	value    T // first, so that a zero-size T adds no padding
	deadline int64
	links
}

func head(row, column int) ref { return ref(row*slots + column) }

func (w *Wheel[T]) timer(r ref) *timer[T] { return w.timers.At(uint32(r - firstTimer)) }

func (w *Wheel[T]) node(r ref) *links {
	if r < firstTimer {
		return &w.heads[r]
	}
	return &w.timer(r).links
}

// push appends the timer t, whose ref is r, to a list.
func (w *Wheel[T]) push(list, r ref, t *timer[T]) {
	h := &w.heads[list]
	t.links = links{prev: h.prev, next: list}
	w.node(h.prev).next = r
	h.prev = r
	w.occupied[list/slots] |= 1 << (list % slots)
}

// unlink takes t out of whichever list holds it.
func (w *Wheel[T]) unlink(t *timer[T]) {
	w.node(t.prev).next = t.next
	w.node(t.next).prev = t.prev
	if list := t.next; list == t.prev { // only the head is left
		w.occupied[list/slots] &^= 1 << (list % slots)
	}
}

// splice moves the whole of src, which must not be empty, to the end of dst.
func (w *Wheel[T]) splice(dst, src ref) {
	d, s := &w.heads[dst], &w.heads[src]
	w.node(d.prev).next = s.next
	w.node(s.next).prev = d.prev
	w.node(s.prev).next = dst
	d.prev = s.prev
	*s = links{prev: src, next: src}
	w.occupied[src/slots] &^= 1 << (src % slots)
	w.occupied[dst/slots] |= 1 << (dst % slots)
}

package timers

import (
	"math"
	"math/bits"
)

// Advance sets the wheel's time and calls fire for each timer whose deadline is
// at or before now. Time may step backwards; no timer fires early.
//
// Each timer that is fired or cascaded costs one unit of budget. If the budget
// runs out first, Advance returns false, and the next call resumes the work.
//
// Timers fire in order of deadline, with two exceptions. Those that were set
// for a time the wheel had already reached fire as soon as possible. And when
// time moves while work is unfinished, due timers do not wait for a cascade.
//
// The timer's Handle is dead by the time fire runs. The function may call any
// method of the wheel but Advance.
func (w *Wheel[T]) Advance(now int64, budget int, fire func(T)) (done bool) {
	switch {
	case now < w.cursor:
		w.rewind(now)
	case now > w.now && w.unfinished:
		w.catchUp(now)
	}
	w.now, w.unfinished = now, false

	for ; w.occupied[backlogRow] != 0 || w.openSlot(now); budget-- {
		if budget <= 0 {
			w.unfinished = true
			return false
		}
		r := w.heads[w.nextBacklog()].next
		t := w.timer(r)
		w.unlink(t)
		if t.deadline > w.cursor {
			w.place(r, t)
			continue
		}
		v := t.value
		w.timers.Free(uint32(r - firstTimer))
		fire(v)
	}
	return true
}

// Next returns the tick at which Advance next has a timer to fire or to
// cascade. It is never after the earliest deadline, and may be in the past.
// Right after an Advance that returned true, it is after that call's now.
// If no timer is pending, ok is false.
func (w *Wheel[T]) Next() (tick int64, ok bool) {
	tick = math.MaxInt64
	if level, slot, found := w.firstSlot(); found {
		tick = slotStart(w.cursor, level, slot)
	}
	for rest := w.occupied[backlogRow]; rest != 0; rest &= rest - 1 {
		tick = min(tick, w.floors[bits.TrailingZeros64(rest)])
	}
	return tick, w.Len() > 0
}

func (w *Wheel[T]) firstSlot() (level, slot int, found bool) {
	for level, occupied := range w.occupied[:levels] {
		if occupied != 0 {
			return level, bits.TrailingZeros64(occupied), true
		}
	}
	return 0, 0, false
}

// openSlot moves the cursor to the first occupied slot and opens it. If no such
// slot starts by now, it moves the cursor to now and returns false.
func (w *Wheel[T]) openSlot(now int64) bool {
	if level, slot, found := w.firstSlot(); found {
		if start := slotStart(w.cursor, level, slot); start <= now {
			w.cursor = start
			w.splice(w.backlog(level, start), head(level, slot))
			return true
		}
	}
	w.cursor = now
	return false
}

// catchUp opens every slot that starts by now, without waiting for the backlogs
// to drain. That gives up the order of firing for its promptness.
func (w *Wheel[T]) catchUp(now int64) {
	for opened := true; opened; {
		opened = w.openSlot(now)
	}
}

// nextBacklog picks a backlog that is not empty. They take turns, so that a
// long one holds up no other.
func (w *Wheel[T]) nextBacklog() ref {
	waiting := w.occupied[backlogRow]
	if later := waiting &^ (2<<w.turn - 1); later != 0 {
		waiting = later
	}
	w.turn = bits.TrailingZeros64(waiting)
	return head(backlogRow, w.turn)
}

// rewind moves the cursor back to now. Timers below the highest digit that
// changes all share that digit with the old cursor, so they belong in one slot.
// The others are already in the right place.
func (w *Wheel[T]) rewind(now int64) {
	top := levelBetween(now, w.cursor)
	dst := head(top, digit(w.cursor, top))
	for level := range top {
		for w.occupied[level] != 0 {
			w.splice(dst, head(level, bits.TrailingZeros64(w.occupied[level])))
		}
	}
	w.cursor = now
}

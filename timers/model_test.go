package timers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type modelTimer struct {
	id       int
	handle   Handle
	deadline int64
}

// A model drives a wheel at random beside a plain list of its timers.
type model struct {
	t       *testing.T
	rng     *rand.Rand
	wheel   *Wheel[int]
	pending []modelTimer
	clock   int64 // may step without the wheel being told
	reach   int   // bits in the longest usual distance
	lastID  int
}

var extremes = []int64{math.MinInt64, math.MinInt64 + 1, -64, -1, 0, 1, 1 << 60, math.MaxInt64 - 1, math.MaxInt64}

// nearby returns a time that is mostly a little after the clock.
func (m *model) nearby() int64 {
	if m.rng.IntN(100) == 0 {
		return extremes[m.rng.IntN(len(extremes))]
	}
	distance := m.rng.Int64() >> (63 - m.rng.IntN(m.reach+1))
	if m.rng.IntN(5) == 0 {
		return m.clock - distance
	}
	return m.clock + distance // wrapping round is one more step to survive
}

func (m *model) mutate() {
	op := m.rng.IntN(5)
	if op < 3 || len(m.pending) == 0 {
		m.lastID++
		deadline := m.nearby()
		m.pending = append(m.pending, modelTimer{m.lastID, m.wheel.Add(deadline, m.lastID), deadline})
		return
	}
	i := m.rng.IntN(len(m.pending))
	if p := &m.pending[i]; op == 3 {
		p.deadline = m.nearby()
		m.wheel.Reset(p.handle, p.deadline)
	} else {
		m.wheel.Cancel(p.handle)
		m.pending = slices.Delete(m.pending, i, i+1)
	}
}

func (m *model) advance(budget int, reenter bool) {
	fired := 0
	done := m.wheel.Advance(m.clock, budget, func(id int) {
		i := slices.IndexFunc(m.pending, func(p modelTimer) bool { return p.id == id })
		if i < 0 {
			m.t.Fatalf("timer %d fired but is not pending", id)
		}
		if deadline := m.pending[i].deadline; deadline > m.clock {
			m.t.Fatalf("deadline %d fired early, at %d", deadline, m.clock)
		}
		m.pending = slices.Delete(m.pending, i, i+1)
		fired++
		if reenter {
			m.mutate()
			m.check()
		}
	})
	if fired > budget {
		m.t.Fatalf("%d timers fired on a budget of %d", fired, budget)
	}
	// With check, this also shows that no due timer is left.
	if next, ok := m.wheel.Next(); done && ok && next <= m.clock {
		m.t.Fatalf("done at %d, but Next is %d", m.clock, next)
	}
	m.check()
}

func (m *model) check() {
	next, ok := m.wheel.Next()
	if m.wheel.Len() != len(m.pending) || ok != (len(m.pending) > 0) {
		m.t.Fatalf("Len = %d and Next's ok = %t with %d timers", m.wheel.Len(), ok, len(m.pending))
	}
	for _, p := range m.pending {
		if got := m.wheel.Deadline(p.handle); got != p.deadline {
			m.t.Fatalf("Deadline = %d, want %d", got, p.deadline)
		}
		if next > p.deadline {
			m.t.Fatalf("Next = %d is after the deadline %d", next, p.deadline)
		}
	}
}

// checkLists verifies the invariants in the package comment.
func (m *model) checkLists() {
	w, linked := m.wheel, 0
	for list := range ref(firstTimer) {
		row, column := int(list/slots), int(list%slots)
		if marked := w.occupied[row]>>column&1 == 1; marked != (w.heads[list].next != list) {
			m.t.Fatalf("list %d has the wrong occupancy bit", list)
		}
		for r := w.heads[list].next; r != list; r = w.timer(r).next {
			linked++
			t := w.timer(r)
			if w.node(t.prev).next != r || w.node(t.next).prev != r {
				m.t.Fatalf("list %d is broken at %d", list, r)
			}
			if row == backlogRow {
				if t.deadline < w.floors[column] {
					m.t.Fatalf("deadline %d is below the floor %d", t.deadline, w.floors[column])
				}
			} else if t.deadline <= w.cursor || levelBetween(w.cursor, t.deadline) != row || digit(t.deadline, row) != column {
				m.t.Fatalf("deadline %d is in slot %d of level %d at %d", t.deadline, column, row, w.cursor)
			}
		}
	}
	if linked != len(m.pending) {
		m.t.Fatalf("%d timers are linked, want %d", linked, len(m.pending))
	}
}

// drain sleeps from one Next to another, as a server does, until no timer is left.
func (m *model) drain() {
	for steps := (levels + 1) * len(m.pending); len(m.pending) > 0; steps-- {
		if steps == 0 {
			m.t.Fatalf("the wheel spins with %d timers left", len(m.pending))
		}
		next, _ := m.wheel.Next()
		m.clock = max(m.clock, next)
		m.advance(1, false)
	}
}

func TestAgainstModel(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			start := extremes[rng.IntN(len(extremes))]
			m := &model{t: t, rng: rng, wheel: New[int](start), clock: start, reach: []int{7, 14, 26, 63}[seed%4]}
			for step := range 1500 {
				switch op := rng.IntN(20); {
				case op < 13:
					m.mutate()
					m.check()
				case op < 16:
					m.clock = m.nearby()
				case op < 19:
					m.advance(rng.IntN(5), rng.IntN(2) == 0)
				default:
					m.advance(1000, rng.IntN(2) == 0)
				}
				if step%10 == 0 {
					m.checkLists()
				}
			}
			m.drain()
			m.checkLists()
		})
	}
}

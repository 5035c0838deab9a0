package timers_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zdelay/zdelay/timers"
)

const (
	startTick    = 1_800_000_012_345 // a Unix time in milliseconds, on no slot's boundary
	longestDelay = 65_536
)

type contender struct {
	name  string
	exact bool
	make  func(n int) queue
}

var contenders = []contender{
	{"**this wheel**", true, func(n int) queue {
		return &cascadingWheel{timers.New[int32](startTick), make([]timers.Handle, n)}
	}},
	{"binary heap", true, func(n int) queue { return newHeap(1, n) }},
	{"4-ary heap", true, func(n int) queue { return newHeap(2, n) }},
	{"one level, rounds", true, func(n int) queue { return &roundsWheel{newBuckets(roundsSlots, n, startTick)} }},
	{"levels, no cascade", false, func(n int) queue {
		return &coarseWheel{newBuckets(coarseLevels*coarseSlots, n, startTick)}
	}},
}

type cascadingWheel struct {
	wheel   *timers.Wheel[int32]
	handles []timers.Handle
}

func (w *cascadingWheel) add(id int32, deadline int64) { w.handles[id] = w.wheel.Add(deadline, id) }
func (w *cascadingWheel) cancel(id int32)              { w.wheel.Cancel(w.handles[id]) }
func (w *cascadingWheel) advance(now int64, fire func(int32)) {
	w.wheel.Advance(now, math.MaxInt, fire)
}

// countingWheel counts a Wheel's work from outside, by giving it one unit of
// budget at a time. The wheel compares a deadline with its cursor whenever it
// places a timer, and whenever it takes one from a backlog.
type countingWheel struct {
	*cascadingWheel
	counts
}

func (w *countingWheel) add(id int32, deadline int64) {
	w.comparisons++
	w.cascadingWheel.add(id, deadline)
}

func (w *countingWheel) advance(now int64, fire func(int32)) {
	for done := w.wheel.Advance(now, 0, fire); !done; {
		before := w.wheel.Len()
		done = w.wheel.Advance(now, 1, fire)
		w.comparisons++
		if w.wheel.Len() == before {
			w.comparisons++
			w.moves++
		}
	}
}

type cancellation struct {
	tick int64
	id   int32
}

type workload struct {
	deadlines     []int64
	cancellations []cancellation // in order of tick
}

func newWorkload(n, cancelPercent int) workload {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	w := workload{deadlines: make([]int64, n)}
	for id := range int32(n) {
		var above, upTo int64
		switch percent := rng.IntN(100); {
		case percent < 70:
			above, upTo = 0, 256
		case percent < 70+22:
			above, upTo = 256, 4096
		default:
			above, upTo = 4096, longestDelay
		}
		delay := above + 1 + rng.Int64N(upTo-above)
		w.deadlines[id] = startTick + delay
		if tick := startTick + rng.Int64N(delay); rng.IntN(100) < cancelPercent {
			w.cancellations = append(w.cancellations, cancellation{tick, id})
		}
	}
	slices.SortFunc(w.cancellations, func(a, b cancellation) int {
		return cmp.Or(cmp.Compare(a.tick, b.tick), cmp.Compare(a.id, b.id))
	})
	return w
}

// play adds every timer, and then ticks until each has fired or been cancelled.
func (w workload) play(tb testing.TB, q queue, observe func(id int32, now int64)) {
	for id, deadline := range w.deadlines {
		q.add(int32(id), deadline)
	}
	now, toFire, toCancel := int64(startTick), len(w.deadlines)-len(w.cancellations), w.cancellations
	fire := func(id int32) {
		toFire--
		if observe != nil {
			observe(id, now)
		}
	}
	for toFire > 0 || len(toCancel) > 0 {
		for ; len(toCancel) > 0 && toCancel[0].tick == now; toCancel = toCancel[1:] {
			q.cancel(toCancel[0].id)
		}
		if now++; now > startTick+2*longestDelay {
			tb.Fatalf("%d timers never fired", toFire)
		}
		q.advance(now, fire)
	}
}

type audit struct {
	counts
	meanLate float64
	maxLate  int64
}

// audit plays the workload untimed, counts the work and checks every firing.
func (w workload) audit(tb testing.TB, c contender) (a audit) {
	q := c.make(len(w.deadlines))
	if wheel, ok := q.(*cascadingWheel); ok {
		q = &countingWheel{cascadingWheel: wheel}
	}
	gone := make([]bool, len(w.deadlines))
	for _, cancelled := range w.cancellations {
		gone[cancelled.id] = true
	}
	var totalLate int64
	w.play(tb, q, func(id int32, now int64) {
		late := now - w.deadlines[id]
		if gone[id] || late < 0 || late > 0 && c.exact {
			tb.Fatalf("%s: timer %d fired %d ticks late (cancelled or fired before: %t)", c.name, id, late, gone[id])
		}
		gone[id] = true
		totalLate += late
		a.maxLate = max(a.maxLate, late)
	})
	a.counts = q.(interface{ work() counts }).work()
	a.meanLate = float64(totalLate) / float64(len(w.deadlines)-len(w.cancellations))
	return a
}

// medianTimes times each contender, in alternation so that noise hits all alike.
func (w workload) medianTimes(tb testing.TB, rounds int) []time.Duration {
	times := make([][]time.Duration, len(contenders))
	for range rounds {
		for i, c := range contenders {
			q := c.make(len(w.deadlines))
			runtime.GC()
			start := time.Now()
			w.play(tb, q, nil)
			times[i] = append(times[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(contenders))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2]
	}
	return medians
}

func TestContendersFireEachTimerOnce(t *testing.T) {
	for _, cancelPercent := range []int{0, 50} {
		w := newWorkload(5000, cancelPercent)
		for _, c := range contenders {
			if a := w.audit(t, c); a.maxLate > longestDelay/8 {
				t.Errorf("%s fired %d ticks late", c.name, a.maxLate)
			}
		}
	}
}

// BenchmarkComparison prints the table in docs/timers.md. It does its own
// repetition, so run it with -benchtime 1x. With -short it takes the two
// smallest sizes only.
func BenchmarkComparison(b *testing.B) {
	sizes := []struct{ timers, rounds int }{{5000, 21}, {20_000, 21}, {80_000, 9}, {1_000_000, 3}}
	if testing.Short() {
		sizes = sizes[:2]
	}
	var table strings.Builder
	table.WriteString("| timers | cancelled | structure | ns per timer | comparisons per timer | moves per timer | mean ticks late | most ticks late |\n")
	table.WriteString("| ---: | ---: | --- | ---: | ---: | ---: | ---: | ---: |\n")
	for _, size := range sizes {
		for _, cancelPercent := range []int{0, 50} {
			w, n := newWorkload(size.timers, cancelPercent), float64(size.timers)
			for i, elapsed := range w.medianTimes(b, size.rounds) {
				a := w.audit(b, contenders[i])
				fmt.Fprintf(&table, "| %d | %d%% | %s | %.0f | %.1f | %.1f | %.1f | %d |\n",
					size.timers, cancelPercent, contenders[i].name, float64(elapsed)/n,
					float64(a.comparisons)/n, float64(a.moves)/n, a.meanLate, a.maxLate)
			}
		}
	}
	fmt.Print("\n", table.String())
}

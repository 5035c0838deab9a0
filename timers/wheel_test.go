package timers_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zdelay/zdelay/timers"
)

func TestFiresInOrderOnAnyBudget(t *testing.T) {
	for _, budget := range []int{1, 7, math.MaxInt} {
		rng := rand.New(rand.NewPCG(1, 0))
		w := timers.New[int64](math.MinInt64)
		var want, got []int64
		for range 2000 {
			deadline := int64(rng.Uint64()) >> rng.IntN(64)
			w.Add(deadline, deadline)
			want = append(want, deadline)
		}
		for done := false; !done; {
			done = w.Advance(math.MaxInt64, budget, func(deadline int64) { got = append(got, deadline) })
		}
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("budget %d: timers did not fire in order of deadline", budget)
		}
	}
}

func TestDueTimersOvertakeACascade(t *testing.T) {
	const start = 1 << 18
	w := timers.New[int64](0)
	for range 50_000 {
		w.Add(start+100_000, 0)
	}
	w.Advance(start, 8, func(int64) { t.Fatal("a timer fired early") })
	for _, delay := range []int64{1, 63, 64, 100, 5000} {
		deadline, fired := start+delay, int64(0)
		w.Add(deadline, deadline)
		if w.Advance(deadline, 8, func(v int64) { fired = v }) {
			t.Fatal("the cascade ignored the budget")
		}
		if fired != deadline {
			t.Errorf("the timer %d ticks into the cascade waited for it", delay)
		}
	}
}

func TestRearmingTimerStarvesNoOther(t *testing.T) {
	w := timers.New[bool](0)
	w.Add(0, true)
	w.Add(5000, false)
	fire := func(again bool) {
		if again {
			w.Add(0, true)
		}
	}
	for now := int64(4990); now <= 5001; now++ {
		w.Advance(now, 10, fire)
	}
	if w.Len() != 1 {
		t.Error("a timer that is always due kept another from firing")
	}
}

func TestStepBackCostsNoBudget(t *testing.T) {
	const start = 1_800_000_000_000
	w := timers.New[int](start)
	for i := range 10_000 {
		w.Add(start+1+int64(i), i)
	}
	if !w.Advance(start-3_600_000, 0, func(int) { t.Fatal("a timer fired early") }) {
		t.Error("the step left work to do")
	}
}

func TestAddAfterUnseenStepBack(t *testing.T) {
	w := timers.New[int](1000)
	w.Add(600, 0) // the clock now reads 500
	if next, _ := w.Next(); next != 600 {
		t.Errorf("Next = %d, want 600", next)
	}
	for now := int64(500); now <= 600; now++ {
		fired := false
		w.Advance(now, 10, func(int) { fired = true })
		if fired != (now == 600) {
			t.Fatalf("fired = %t at %d", fired, now)
		}
	}
}

func TestMemoryGoesBack(t *testing.T) {
	const n = 200_000
	w := timers.New[uint64](0)
	for i := range int64(n) {
		w.Add(i, 0)
	}
	full := w.Size()
	if full < 24*n || full > 25*n {
		t.Errorf("%d timers take %d bytes, want about 24 each", n, full)
	}
	w.Advance(n, math.MaxInt, func(uint64) {})
	if w.Size() > full/20 {
		t.Errorf("the empty wheel keeps %d of %d bytes", w.Size(), full)
	}
}

func TestDeadHandlePanics(t *testing.T) {
	w := timers.New[int](0)
	w.Add(1, 0)
	dead := w.Add(2, 0)
	w.Cancel(dead)
	w.Cancel(0)
	for name, misuse := range map[string]func(){
		"Cancel":     func() { w.Cancel(dead) },
		"Reset":      func() { w.Reset(dead, 3) },
		"Deadline":   func() { w.Deadline(dead) },
		"Reset zero": func() { w.Reset(0, 3) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil || w.Len() != 1 {
					t.Errorf("want a panic and no change; Len = %d", w.Len())
				}
			}()
			misuse()
		})
	}
}

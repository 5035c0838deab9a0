package timers_test

import (
	"fmt"

	"github.com/zdelay/zdelay/timers"
)

func Example() {
	wheel := timers.New[string](0)
	wheel.Add(5000, "send the reminder")
	lease := wheel.Add(30, "end the lease")
	timeout := wheel.Add(100, "time out")

	wheel.Reset(lease, 250)
	wheel.Cancel(timeout)

	// A real program would sleep until each tick, and then read its clock.
	for now, ok := wheel.Next(); ok; now, ok = wheel.Next() {
		wheel.Advance(now, 1000, func(task string) { fmt.Println(now, task) })
	}
	// Output:
	// 250 end the lease
	// 5000 send the reminder
}

func ExampleWheel_Advance() {
	wheel := timers.New[int](0)
	for id := range 5 {
		wheel.Add(10, id)
	}
	for done := false; !done; {
		var batch []int
		done = wheel.Advance(10, 2, func(id int) { batch = append(batch, id) })
		fmt.Println(batch, done)
	}
	// Output:
	// [0 1] false
	// [2 3] false
	// [4] true
}

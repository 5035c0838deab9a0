package main

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// shortenTimeSlices asks the kernel to switch between this process's threads in short turns. Where the collector's
// workers share a core with the loop, each would otherwise keep it for milliseconds. The process's share of the CPU
// stays the same, and later threads inherit the setting.
//
// It is a hint: kernels before 6.12 ignore it, and a sandbox may refuse it.
func shortenTimeSlices() {
	const slice = 500 * time.Microsecond
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		if err != nil {
			continue
		}
		if attr, err := unix.SchedGetAttr(id, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
			attr.Runtime = uint64(slice)
			_ = unix.SchedSetAttr(id, attr, 0)
		}
	}
}

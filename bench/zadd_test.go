package main

import "testing"

func TestQueueZAddNamesMembersAsTheWorkloadsDo(t *testing.T) {
	var got, want client
	entries := [][2]int{{0, 0}, {10, 907}, {maxCount, maxCount}}
	got.queueZAdd(len(entries), func(i int) (int, int) { return entries[i][0], entries[i][1] })
	want.queue([]string{"ZADD", zsetKey, "0", "m:000000000000", "10", "m:000000000907", "1000000000", "m:001000000000"})
	if string(got.pending) != string(want.pending) {
		t.Errorf("got %q, want %q", got.pending, want.pending)
	}
}

// The garbage collector is off while a probe runs.
func TestExchangesDoNotAllocate(t *testing.T) {
	for name, e := range map[string]exchange{"PING": ping(), "ZADD": randomZAdd(maxCount, 1)} {
		var c client
		allocations := testing.AllocsPerRun(100, func() {
			c.pending = c.pending[:0]
			e.queue(&c)
		})
		if allocations != 0 {
			t.Errorf("%s allocates %v times", name, allocations)
		}
	}
}

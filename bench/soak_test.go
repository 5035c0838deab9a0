package main

import (
	"io"
	"slices"
	"strconv"
	"testing"
)

func TestSoakRunsOnlyWhenNamed(t *testing.T) {
	for _, args := range [][]string{nil, {"soak"}} {
		o, err := parseOptions(args, io.Discard)
		runs := slices.ContainsFunc(o.suites, func(s suite) bool { return s.name == "soak" })
		if err != nil || runs != (args != nil) {
			t.Errorf("%q: soak runs: %v, %v", args, runs, err)
		}
	}
	if _, err := parseOptions([]string{"soak", "-soak", "3s"}, io.Discard); err == nil {
		t.Error("a soak too short to judge was accepted")
	}
}

func TestCheckFlat(t *testing.T) {
	for _, tt := range []struct {
		name   string
		sample func(second float64) (memory, goroutines float64)
		flat   bool
	}{
		{"warm-up", func(s float64) (float64, float64) { return min(s, 100), min(s, 10) }, true},
		{"brief peaks", func(s float64) (float64, float64) {
			if int(s)%30 == 29 {
				return 300, 50
			}
			return 100, 10
		}, true},
		{"memory leaks", func(s float64) (float64, float64) { return 100 + s/20, 10 }, false},
		{"goroutines leak", func(s float64) (float64, float64) { return 100, 10 + s/60 }, false},
	} {
		samples := make([]soakSample, 600)
		for i := range samples {
			samples[i].mebibytes, samples[i].goroutines = tt.sample(float64(i))
		}
		if err := checkFlat(samples); (err == nil) != tt.flat {
			t.Errorf("%s: got %v", tt.name, err)
		}
	}
}

func TestTallyFindsLostAndRepeatedWrites(t *testing.T) {
	const acknowledged = 2*tallySlots + 7
	for _, tt := range []struct {
		name         string
		slot, change int
		ok           bool
	}{
		{"exact", 0, 0, true},
		{"the write in flight", 7, 1, true},
		{"the last write lost", 6, -1, false},
		{"an old write lost", 500, -1, false},
		{"a write repeated", 8, 1, false},
	} {
		counts := make([]int, tallySlots)
		for n := range acknowledged {
			counts[n%tallySlots]++
		}
		counts[tt.slot] += tt.change
		var reply []string
		for slot, n := range counts {
			reply = append(reply, strconv.Itoa(slot), strconv.Itoa(n))
		}
		if err := (&tally{sent: acknowledged + 1, acknowledged: acknowledged}).compare(reply); (err == nil) != tt.ok {
			t.Errorf("%s: got %v", tt.name, err)
		}
	}
}

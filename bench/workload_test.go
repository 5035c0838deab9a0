package main

import (
	"slices"
	"testing"
)

func TestCSVFigure(t *testing.T) {
	const header = `"test","rps","p99_latency_ms"` + "\n"
	if got, err := csvFigure(header+`"ZADD a,b","399999.5","4.5"`+"\n", "rps"); err != nil || got != 399999.5 {
		t.Errorf("got %v, %v", got, err)
	}
	for _, out := range []string{
		"", header, header + `"x","1"`, `"test"` + "\n" + `"x"`,
		header + `"x","inf","1"`, header + `"x","nan","1"`, header + `"x","0.00","1"`,
		header + `"x","1","1"` + "\n" + `"y","1","1"`,
	} {
		if got, err := csvFigure(out, "rps"); err == nil {
			t.Errorf("%q gave the figure %v", out, got)
		}
	}
}

func TestCheckRun(t *testing.T) {
	before := counters{commands: 10, errorReplies: 1, cpu: 5}
	if err := checkRun(before, counters{113, 1, 9}, 100); err != nil {
		t.Error(err)
	}
	for name, after := range map[string]counters{
		"an error reply":    {113, 2, 9},
		"too few commands":  {109, 1, 9},
		"too many commands": {142, 1, 9},
		"no CPU time":       {113, 1, 5},
	} {
		if checkRun(before, after, 100) == nil {
			t.Errorf("a run with %s passed", name)
		}
	}
}

func TestRequestsAreWholePipelines(t *testing.T) {
	for _, tc := range []struct{ depth, flag, want int }{{32, 64, 64}, {32, 65, 96}, {1, 100, 20}, {1, 1, 1}} {
		if got := (workload{depth: tc.depth}).requests(tc.flag); got != tc.want {
			t.Errorf("%+v: got %d", tc, got)
		}
	}
}

func TestNoRunRepeatsASeed(t *testing.T) {
	seen := map[int]bool{}
	for _, w := range slices.Concat(zsetWorkloads(), loggedWorkloads("everysec"), loggedWorkloads("always")) {
		for round := range 20 {
			if seen[w.seed(round)] {
				t.Errorf("%s repeats a seed in round %d", w.name, round)
			}
			seen[w.seed(round)] = true
		}
	}
}

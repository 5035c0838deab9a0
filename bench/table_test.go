package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestSummarize(t *testing.T) {
	for _, tc := range []struct {
		in   series
		want summary
	}{
		{series{7}, summary{7, 7, 7}},
		{series{9, 1, 2}, summary{2, 1, 9}},
		{series{4, 10, 1, 2}, summary{3, 1, 10}},
	} {
		if got := tc.in.summarize(); got != tc.want {
			t.Errorf("%v: got %v, want %v", tc.in, got, tc.want)
		}
	}
}

func TestRatioPairsRounds(t *testing.T) {
	got, ok := ratio(series{30, 10, 20}, series{5, 10, 4})
	if want := (summary{4, 1, 6}); !ok || got != want {
		t.Errorf("got %v, %v, want %v", got, ok, want)
	}
	if got, ok := ratio(series{1, 1}, series{1, 0}); ok {
		t.Errorf("got %v for a divisor of zero", got)
	}
}

func TestTableComparesWithTheBetterPeer(t *testing.T) {
	programs := []program{{name: "z"}, {name: "a"}, {name: "b"}}
	figures := map[string]series{"z": {1, 2, 4}, "a": {8, 8, 8}, "b": {4, 4, 4}}
	for q, want := range map[quantity]string{
		cost: "b | 2.00 (1.00–4.00)",
		rate: "a | 0.25 (0.12–0.50)",
		size: "b | 0.50 (0.25–1.00)",
	} {
		tab := options{only: regexp.MustCompile("kept")}.newTable("Title", q, 0)
		if got := tab.markdown(programs); got != "" {
			t.Errorf("an empty table printed %q", got)
		}
		for name, rounds := range figures {
			for _, figure := range rounds {
				tab.add("kept", name, figure)
				tab.add("dropped", name, figure)
			}
		}
		want = "---: |\n| kept | 2 (1–4) | 8 | 4 | " + want + " |\n\n"
		if got := tab.markdown(programs); !strings.HasSuffix(got, want) {
			t.Errorf("got\n%swant it to end in\n%s", got, want)
		}
	}
}

func TestReadingsAreNotCompared(t *testing.T) {
	tab := options{only: regexp.MustCompile("")}.newTable("Title", reading, 0)
	tab.add("row", "low", 1)
	tab.add("row", "high", 2)
	tab.note = "Note."
	const want = "### Title\n\n|  | low | high |\n| --- | ---: | ---: |\n| row | 1 | 2 |\n\nNote.\n\n"
	if got := tab.markdown(nil); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTableComparesWithEachPeer(t *testing.T) {
	tab := options{only: regexp.MustCompile("")}.newTable("Title", cost, 0)
	tab.eachPeer = true
	for name, figure := range map[string]float64{"z": 2, "a": 1, "b": 8} {
		tab.add("row", name, figure)
	}
	got := tab.markdown([]program{{name: "z"}, {name: "a"}, {name: "b"}})
	for _, want := range []string{"|  | z | a | b | ratio to a | ratio to b |\n", "| row | 2 | 1 | 8 | 0.50 | 4.00 |\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("got\n%swant the line\n%s", got, want)
		}
	}
}

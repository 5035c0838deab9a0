package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestLateness(t *testing.T) {
	at := time.UnixMilli
	due := []time.Time{at(10), at(11)}
	got, err := lateness(due, []receipt{{"0", at(13)}, {"1", at(11)}})
	if want := []time.Duration{0, 3 * time.Millisecond}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	for want, second := range map[string][]receipt{
		"missing": nil,
		"twice":   {{"0", at(12)}},
		"early":   {{"1", at(11).Add(-1)}},
		"not due": {{"2", at(12)}},
	} {
		_, err := lateness(due, append(second, receipt{"0", at(10)}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestPercentile(t *testing.T) {
	for p, want := range map[int]time.Duration{0: 1, 50: 2, 51: 3, 99: 4} {
		if got := percentile([]time.Duration{1, 2, 3, 4}, p); got != want {
			t.Errorf("percentile %d: got %d, want %d", p, got, want)
		}
	}
}

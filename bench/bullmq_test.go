package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestBullMQReport(t *testing.T) {
	for out, want := range map[string]string{
		`{"due":[1000,2000],"receipts":[{"id":"0","at":4000},{"id":"1","at":2250}]}`: "[250µs 3ms] <nil>",
		`{"due":[1000],"receipts":[{"id":"0","at":999}]}`:                            "1µs early",
		`{"due":[1000],"receipts":[]}`:                                               "missing",
		`{}`:                                                                         "no jobs",
		`a warning`:                                                                  "no jobs",
	} {
		if got := fmt.Sprint(bullmqLateness(out)); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", out, got, want)
		}
	}
}

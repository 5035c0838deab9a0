package main

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

// The benchmark walks only the scripts' happy path. The comparison is fair only if the rest is there too.
func TestLuaQueueKeepsLeases(t *testing.T) {
	where := os.Getenv("ZDELAY_REDIS_BIN")
	if where == "" {
		t.Skip("ZDELAY_REDIS_BIN is not set")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	redis, err := findProgram(t.Context(), "Redis", "redis-server", where)
	must(err)
	m, err := inspectMachine()
	if err != nil {
		t.Skip(err)
	}
	b := &testbed{machine: m, scratch: t.TempDir()}
	s, err := b.startServer(t.Context(), redis, noPersistence())
	must(err)
	defer s.stop()
	c := s.client
	q, err := loadLuaQueue(c)
	must(err)
	must(loadPending(c, q, 1))
	must(cycleBatch(c, q, 0, 3))
	for _, want := range []string{"1", "0"} {
		must(c.load(1, want, func(int) []string { return q.add("job", 0) }))
	}

	takeAndLapse := q.take()
	takeAndLapse[len(takeAndLapse)-1] = "-60000"
	var held []lease
	for attempt := 1; attempt <= 10; attempt++ {
		reply, err := c.list(takeAndLapse...)
		must(err)
		leases, err := q.leases(reply)
		must(err)
		if reply[0] != "job" || reply[2] != strconv.Itoa(attempt) {
			t.Fatalf("attempt %d: got %q", attempt, reply)
		}
		held = append(held, leases...)
	}
	if reply, err := c.list(q.take()...); err != nil || len(reply) != 0 {
		t.Errorf("with no attempt left: got %q, %v", reply, err)
	}
	if err := acknowledge(c, q, held[:1]); err == nil || !strings.Contains(err.Error(), "STALE") {
		t.Errorf("an old token: got %v", err)
	}
	must(acknowledge(c, q, held[len(held)-1:]))
}

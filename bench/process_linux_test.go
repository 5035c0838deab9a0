package main

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestParseStat(t *testing.T) {
	got, err := parseStat("71 (a) b (c) S 70 71 71 0 -1 4194304 100 200 1 2 11 22 30 4 20 0 5\n")
	if want := (processStat{71, 70, 340 * time.Millisecond}); err != nil || got != want {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
	for _, line := range []string{"", "71 (a) S 70", "71 (a) S x 71 71 0 -1 0 0 0 0 0 0 0 0 0"} {
		if got, err := parseStat(line); err == nil {
			t.Errorf("%q: got %+v, want an error", line, got)
		}
	}
}

func TestChildIsPinned(t *testing.T) {
	core, _, err := chooseCores()
	if err != nil {
		t.Skip(err)
	}
	status, err := runToEnd(exec.CommandContext(t.Context(), "cat", "/proc/self/status"), core)
	if got, _ := field(status, "Cpus_allowed_list"); err != nil || got != strconv.Itoa(core) {
		t.Errorf("allowed on %q, %v, want %d", got, err, core)
	}
}

func TestFamilyIncludesChildren(t *testing.T) {
	child, err := startProcess(exec.CommandContext(t.Context(), "sleep", "600"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { <-child.exited }) // the test's context has ended by then
	family, err := processFamily(os.Getpid())
	if err != nil || !slices.ContainsFunc(family, func(p processStat) bool { return p.pid == child.pid }) {
		t.Errorf("process %d is not in %+v, %v", child.pid, family, err)
	}
}

func TestFailedRunIsAnError(t *testing.T) {
	dir := os.Getenv("ZDELAY_REDIS_BIN")
	if dir == "" {
		t.Skip("ZDELAY_REDIS_BIN is not set")
	}
	m, err := inspectMachine()
	if err != nil {
		t.Skip(err)
	}
	b := &testbed{options: options{requests: 20_000, members: 300}, machine: m, scratch: t.TempDir()}
	if b.benchmark, err = findProgram(t.Context(), "Client", "redis-benchmark", dir); err != nil {
		t.Fatal(err)
	}
	redis, err := findProgram(t.Context(), "Redis", "redis-server", dir)
	if err != nil {
		t.Fatal(err)
	}
	s, err := b.startServer(t.Context(), redis, noPersistence())
	if err != nil {
		t.Fatal(err)
	}
	defer s.stop()
	if err := loadZSet(s, b.members, 0); err != nil {
		t.Fatal(err)
	}
	if _, err := b.drive(t.Context(), s, zsetWorkloads()[0], b.requests, 0); err != nil {
		t.Errorf("a sound run: %v", err)
	}
	if err := checkZSet(s, b.members); err != nil {
		t.Errorf("ZADD named a member that was not loaded: %v", err)
	}
	_, err = b.drive(t.Context(), s, workload{"GET", 32, "GET " + zsetKey}, b.requests, 0)
	if err == nil || !strings.Contains(err.Error(), "WRONGTYPE") {
		t.Errorf("got %v, want the server's error", err)
	}
	if _, err := b.startServer(t.Context(), redis, []string{"--nosuch", "1"}); err == nil || !strings.Contains(err.Error(), "nosuch") {
		t.Errorf("got %v, want the server's log", err)
	}
}

package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"hash/crc32"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	connections = 50
	// maxCount keeps counts within the C int that redis-benchmark holds them in.
	maxCount = 1_000_000_000
	// strayCommands allows for our own INFO, and redis-benchmark's CONFIG GETs.
	strayCommands = 4
)

// A workload is a command for redis-benchmark, which replaces each
// __rand_int__ in it with twelve digits that count to less than -members.
type workload struct {
	name    string
	depth   int // commands in flight on each connection
	command string
}

// chosen drops the workloads that -only leaves out.
func (o options) chosen(workloads []workload) []workload {
	return slices.DeleteFunc(workloads, func(w workload) bool { return !o.only.MatchString(w.name) })
}

// requests scales the -requests flag, so that workloads take similar times. The
// result is a whole number of pipelines, which redis-benchmark sends exactly.
func (w workload) requests(flag int) int {
	if w.depth == 1 {
		return max(flag/5, 1)
	}
	return (flag + w.depth - 1) / w.depth * w.depth
}

// seed is the same for every server, and differs between workloads: a ZADD
// that repeated an earlier sequence would find its scores already in place.
func (w workload) seed(round int) int {
	return int(crc32.ChecksumIEEE(fmt.Append(nil, w.name, round)) >> 1)
}

// A result is one checked run of a workload on one server.
type result struct {
	nanosPerCommand   float64 // of the server's CPU time
	commandsPerSecond float64
}

// drive runs w against s from the client core.
func (b *testbed) drive(ctx context.Context, s *server, w workload, requests, round int) (result, error) {
	limit := time.Minute + time.Duration(requests)*100*time.Microsecond
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("not finished after %v", limit))
	defer cancel()
	args := append([]string{
		"-h", loopback, "-p", s.port, "--csv",
		"-c", strconv.Itoa(connections),
		"-P", strconv.Itoa(w.depth),
		"-n", strconv.Itoa(requests),
		"-r", strconv.Itoa(b.members),
		"--seed", strconv.Itoa(w.seed(round)),
	}, strings.Fields(w.command)...)

	before, err := readCounters(s)
	if err != nil {
		return result{}, err
	}
	out, err := runToEnd(exec.CommandContext(ctx, b.benchmark.path, args...), b.machine.clientCore)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return result{}, fmt.Errorf("redis-benchmark: %w", err)
	}
	after, err := readCounters(s)
	if err != nil {
		return result{}, err
	}
	if err := checkRun(before, after, int64(requests)); err != nil {
		return result{}, err
	}
	rate, err := csvFigure(out, "rps")
	if err != nil {
		return result{}, fmt.Errorf("redis-benchmark: %w", err)
	}
	return result{float64(after.cpu-before.cpu) / float64(requests), rate}, nil
}

// counters are a server's totals since it started.
type counters struct {
	commands, errorReplies int64
	cpu                    time.Duration
}

func readCounters(s *server) (counters, error) {
	stats, err := s.client.info("stats", "total_commands_processed", "total_error_replies")
	if err != nil {
		return counters{}, err
	}
	cpu, err := cpuTime(s.pid)
	return counters{commands: stats[0], errorReplies: stats[1], cpu: cpu}, err
}

// checkRun requires that the server did the work that it is timed for.
func checkRun(before, after counters, requests int64) error {
	if n := after.errorReplies - before.errorReplies; n != 0 {
		return fmt.Errorf("the server sent %d error replies", n)
	}
	if n := after.commands - before.commands; n < requests || n > requests+strayCommands {
		return fmt.Errorf("the server processed %d commands, want %d", n, requests)
	}
	if after.cpu <= before.cpu {
		return fmt.Errorf("the server's CPU time went from %v to %v", before.cpu, after.cpu)
	}
	return nil
}

// csvFigure returns one column of the output of redis-benchmark --csv.
func csvFigure(out, column string) (float64, error) {
	records, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	if err != nil || len(records) != 2 || !slices.Contains(records[0], column) {
		return 0, fmt.Errorf("no %s in the output %q", column, out)
	}
	text := records[1][slices.Index(records[0], column)]
	figure, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(figure) || math.IsInf(figure, 0) || figure <= 0 {
		return 0, fmt.Errorf("%s is %q; a run this short cannot be timed, so raise -requests", column, text)
	}
	return figure, nil
}

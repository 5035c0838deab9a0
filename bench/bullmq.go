package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

//go:embed bullmq.js
var bullmqProgram string

// bullmqGap leaves the worker idle between jobs, so that it is the server that wakes it.
// It is prime, so that due times fall all over the period of a server's timer.
const bullmqGap = 23 * time.Millisecond

type bullmqRow struct {
	name    string
	percent int
}

func runBullMQ(ctx context.Context, b *testbed) ([]*table, error) {
	rows := []bullmqRow{{"BullMQ, median", 50}, {"BullMQ, 99th percentile", 99}}
	if !slices.ContainsFunc(rows, func(r bullmqRow) bool { return b.only.MatchString(r.name) }) {
		return nil, nil
	}
	node, err := findProgram(ctx, "Node.js", "node", b.node)
	if err != nil {
		return nil, fmt.Errorf("%w; give -node the path of node or its folder", err)
	}
	version, err := bullmqVersion(b.bullmq)
	if err != nil {
		return nil, fmt.Errorf("cannot find BullMQ: %w; run npm ci in %s", err, b.bullmq)
	}
	t := b.newTable(fmt.Sprintf("Lateness of BullMQ's delayed jobs in milliseconds, one job every %v", bullmqGap), cost, 2)
	t.note = fmt.Sprintf("BullMQ %s on Node.js %s.", version, node.version)
	err = b.eachRound(ctx, noPersistence(), func(_ int, servers []*server) error {
		for _, s := range servers {
			late, err := b.measureBullMQ(ctx, node, s)
			if err != nil {
				return s.failed("BullMQ", err)
			}
			b.progress.Printf("  %-7s median %v", s.name, percentile(late, 50))
			for _, row := range rows {
				t.add(row.name, s.name, milliseconds(percentile(late, row.percent)))
			}
		}
		return nil
	})
	return []*table{t}, err
}

func bullmqVersion(folder string) (string, error) {
	text, err := os.ReadFile(filepath.Join(folder, "node_modules", "bullmq", "package.json"))
	if err != nil {
		return "", err
	}
	var manifest struct{ Version string }
	err = json.Unmarshal(text, &manifest)
	return manifest.Version, err
}

// measureBullMQ returns the lateness of the jobs, sorted.
func (b *testbed) measureBullMQ(ctx context.Context, node program, s *server) ([]time.Duration, error) {
	limit := time.Minute + time.Duration(b.bullmqJobs)*2*bullmqGap
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("not finished after %v", limit))
	defer cancel()
	cmd := exec.CommandContext(ctx, node.path, "--eval", bullmqProgram, s.port, strconv.Itoa(b.bullmqJobs), millis(bullmqGap))
	cmd.Dir = b.bullmq
	out, err := runToEnd(cmd, b.machine.clientCore)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, err
	}
	return bullmqLateness(out)
}

// bullmqLateness reads the report that bullmq.js prints, and checks it as lateness does.
func bullmqLateness(out string) ([]time.Duration, error) {
	var report struct {
		Due      []int64
		Receipts []struct {
			ID string
			At int64
		}
	}
	if err := json.Unmarshal([]byte(out), &report); err != nil || len(report.Due) == 0 {
		return nil, fmt.Errorf("no jobs in the output %q", out)
	}
	var due []time.Time
	for _, at := range report.Due {
		due = append(due, time.UnixMicro(at))
	}
	var receipts []receipt
	for _, r := range report.Receipts {
		receipts = append(receipts, receipt{r.ID, time.UnixMicro(r.At)})
	}
	return lateness(due, receipts)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	writesRow   = "steady writes"
	snapshotRow = "steady writes and BGSAVE"

	pollInterval = 5 * time.Millisecond
	// diskTimeout bounds the saving, export or loading of the whole set.
	diskTimeout = 10 * time.Minute
)

// A snapshotRun is one loaded zdelay, and the tables of what is measured on it.
type snapshotRun struct {
	bed          *testbed
	server       *server
	load         exchange
	pings, zadds holdupTable
	rates, costs *table
}

func runSnapshot(ctx context.Context, b *testbed) ([]*table, error) {
	if !slices.ContainsFunc([]string{noiseFloorRow, writesRow, snapshotRow, restartRow}, b.only.MatchString) {
		return nil, nil
	}
	s, err := b.startServer(ctx, b.programs[0], withLog("everysec"))
	if err != nil {
		return nil, err
	}
	defer s.stop()
	b.progress.Printf("loading %d members", b.snapshotMembers)
	if err := fillLogged(s, b.snapshotMembers, func(member int) int { return member }); err != nil {
		return nil, s.failed("loading", err)
	}
	set := fmt.Sprintf("one set of %d members", b.snapshotMembers)
	r := snapshotRun{
		bed:    b,
		server: s,
		load:   randomZAdd(b.snapshotMembers, 1),
		pings:  b.newHoldupTable("Hold-ups of a client that sends PING to zdelay, "+set, ping()),
		zadds:  b.newHoldupTable("Hold-ups of a client that sends ZADD to zdelay, "+set, randomZAdd(b.snapshotMembers, 2)),
		rates:  b.newTable(fmt.Sprintf("The steady load, which aims at %d ZADDs a second", b.writes), reading, 0),
		costs:  b.newTable("Time and resident memory for a snapshot of "+set, reading, 1),
	}
	if err := r.measure(ctx); err != nil {
		return nil, err
	}
	restarts, err := b.measureRestarts(ctx, s, set)
	return []*table{r.pings.table, r.zadds.table, r.rates, r.costs, restarts}, err
}

func (r snapshotRun) measure(ctx context.Context) error {
	wait := func() error { return sleep(ctx, r.bed.window) }
	steps := []struct {
		row     string
		measure func() error
	}{
		{noiseFloorRow, func() error { return r.watch(ctx, noiseFloorRow, wait) }},
		{writesRow, func() error { return r.watchMemory(ctx, writesRow, wait) }},
		{snapshotRow, func() error {
			return r.watchMemory(ctx, snapshotRow, func() error { return takeSnapshot(ctx, r.server) })
		}},
	}
	for round := range r.bed.rounds {
		for _, step := range inTurn(steps, round) {
			if !r.bed.only.MatchString(step.row) {
				continue
			}
			r.bed.progress.Printf("  round %d: %s", round+1, step.row)
			if err := step.measure(); err != nil {
				return r.server.failed(step.row, err)
			}
		}
	}
	return nil
}

// watch has both probes run throughout event.
func (r snapshotRun) watch(ctx context.Context, row string, event func() error) error {
	return r.pings.watch(ctx, r.server, row, func() error { return r.zadds.watch(ctx, r.server, row, event) })
}

func (r snapshotRun) watchUnderWrites(ctx context.Context, row string, event func() error) error {
	c, err := r.server.dial(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	return r.watch(ctx, row, func() error {
		during, end := context.WithCancel(ctx)
		eventErr := make(chan error, 1)
		go func() {
			defer end()
			eventErr <- event()
		}()
		reached, err := sendSteadily(during, c, r.load, r.bed.writes)
		r.rates.add(row, "ZADDs a second", reached)
		return errors.Join(err, <-eventErr)
	})
}

// watchMemory is watchUnderWrites that also records how far resident memory rises.
func (r snapshotRun) watchMemory(ctx context.Context, row string, event func() error) error {
	before, err := residentBytes(r.server.pid)
	if err != nil {
		return err
	}
	var took time.Duration
	peak, err := peakResidentBytes(r.server.pid, func() error {
		return r.watchUnderWrites(ctx, row, func() error {
			start := time.Now()
			err := event()
			took = time.Since(start)
			return err
		})
	})
	if err != nil {
		return err
	}
	r.costs.add(row, "seconds", took.Seconds())
	r.costs.add(row, "before, MiB", mebibytes(before))
	r.costs.add(row, "peak, MiB", mebibytes(peak))
	r.costs.add(row, "growth, %", 100*float64(peak-before)/float64(before))
	return nil
}

// takeSnapshot sends BGSAVE, and waits until it has succeeded.
func takeSnapshot(ctx context.Context, s *server) error {
	if _, err := s.client.do("BGSAVE"); err != nil {
		return err
	}
	return poll(ctx, func() (bool, error) {
		info, err := s.client.do("INFO", "persistence")
		if err != nil {
			return false, err
		}
		if running, err := intField(info, "rdb_bgsave_in_progress"); err != nil || running != 0 {
			return false, err
		}
		if status, _ := field(info, "rdb_last_bgsave_status"); status != "ok" {
			return false, fmt.Errorf("BGSAVE ended with the status %q", status)
		}
		return true, nil
	})
}

// poll calls done until it reports true or fails.
func poll(ctx context.Context, done func() (bool, error)) error {
	ctx, cancel := withDiskTimeout(ctx)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func withDiskTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, diskTimeout, fmt.Errorf("not finished after %v", diskTimeout))
}

package main

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// minSoak leaves time for the clients that stop reading to reach their limits.
	minSoak       = 20 * time.Second
	soakSnapshots = 20
	// spareConnections is room above the crowd for the clients that make the load.
	spareConnections = 1000
)

// A soak is one long run of mixed load on one zdelay, which is killed at the end.
type soak struct {
	bed     *testbed
	server  *server
	crowd   crowd
	jobs    *jobLedger
	tallies []*tally
	samples []soakSample

	snapshots, droppedReaders, droppedSubscribers atomic.Int64
}

// A task is a part of the load, with a connection of its own. It runs until it fails or ctx ends.
type task struct {
	name string
	run  func(context.Context, *client) error
}

func runSoak(ctx context.Context, b *testbed) ([]*table, error) {
	settings := append(withLog("everysec"),
		"--maxclients", strconv.Itoa(b.soakConnections+spareConnections),
		"--client-output-buffer-limit", "normal 2mb 0 0 pubsub 1mb 0 0")
	s, err := b.startServer(ctx, b.programs[0], settings)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	k := &soak{bed: b, server: s, jobs: newJobLedger(), tallies: newTallies()}
	defer k.crowd.close()
	if err := k.prepare(ctx); err != nil {
		return nil, s.failed("loading", err)
	}
	if err := k.loadUntilKilled(ctx); err != nil {
		return nil, s.failed("under load", err)
	}
	restarted, err := b.startServerIn(ctx, b.programs[0], s.dir, settings)
	if err != nil {
		return nil, err
	}
	defer restarted.stop()
	if err := k.checkWrites(ctx, restarted); err != nil {
		return nil, restarted.failed("after the kill", err)
	}
	b.progress.Print("  no acknowledged write was lost")
	if k.droppedReaders.Load() == 0 || k.droppedSubscribers.Load() == 0 {
		return nil, fmt.Errorf("%d clients and %d subscribers were dropped for not reading, want some of each",
			k.droppedReaders.Load(), k.droppedSubscribers.Load())
	}
	if err := checkFlat(k.samples); err != nil {
		return nil, err
	}
	return []*table{k.report()}, nil
}

func (k *soak) prepare(ctx context.Context) error {
	if err := fillLogged(k.server, soakMembers, func(member int) int { return member }); err != nil {
		return err
	}
	if err := loadPending(k.server.client, nativeQueue{}, soakPending); err != nil {
		return err
	}
	k.bed.progress.Printf("opening %d connections", k.bed.soakConnections)
	return k.crowd.open(ctx, k.server, k.bed.soakConnections)
}

func (k *soak) tasks() []task {
	tasks := []task{
		{"producer", k.jobs.produce},
		{"worker", k.jobs.work},
		{"leaderboard", playLeaderboard},
		{"deadlines", pollDeadlines},
		{"expiring keys", setExpiring},
		{"publisher", publish},
		{"subscriber", listen},
		{"crowd", k.crowd.ping},
		{"churn", k.churn},
		{"stalled client", k.stallClients},
		{"stalled subscriber", k.stallSubscribers},
		{"snapshots", k.takeSnapshots},
	}
	for _, t := range k.tallies {
		tasks = append(tasks, task{t.key, t.count})
	}
	return tasks
}

// loadUntilKilled samples the server under load, and then kills it with writes still in flight.
func (k *soak) loadUntilKilled(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer k.server.halt()
	defer cancel(nil)
	for _, t := range k.tasks() {
		c, err := k.server.dial(ctx)
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, c.close)
		running.Go(func() { cancel(fmt.Errorf("%s: %w", t.name, t.run(ctx, c))) })
	}
	if err := k.sample(ctx); err != nil {
		return err
	}
	k.server.halt()
	return nil
}

func (k *soak) takeSnapshots(ctx context.Context, _ *client) error {
	return every(ctx, k.bed.soak/soakSnapshots, func(int) error {
		err := takeSnapshot(ctx, k.server)
		if err == nil {
			k.snapshots.Add(1)
		}
		return err
	})
}

func (k *soak) checkWrites(ctx context.Context, s *server) error {
	if err := awaitLoaded(ctx, s); err != nil {
		return err
	}
	for _, t := range k.tallies {
		if err := t.check(s.client); err != nil {
			return fmt.Errorf("%s: %w", t.key, err)
		}
	}
	if err := k.jobs.check(s.client); err != nil {
		return err
	}
	return checkZSet(s, soakMembers)
}

func (k *soak) report() *table {
	t := k.bed.newTable(fmt.Sprintf("A soak of %v with %d connections", k.bed.soak, k.bed.soakConnections), reading, 0)
	for _, s := range k.samples {
		row := fmt.Sprint("minute ", s.minute)
		t.add(row, "resident memory, MiB", s.mebibytes)
		t.add(row, "goroutines", s.goroutines)
		t.add(row, "connections", s.connections)
		t.add(row, "commands a second", s.commandRate)
	}
	increments := 0
	for _, tally := range k.tallies {
		increments += tally.acknowledged
	}
	t.note = fmt.Sprintf("A cell sums up that minute's samples. Snapshots: %d. Dropped for not reading: %d clients and "+
		"%d subscribers. After the kill, all %d acknowledged increments and %d jobs were accounted for.",
		k.snapshots.Load(), k.droppedReaders.Load(), k.droppedSubscribers.Load(), increments, k.jobs.added)
	return t
}

// every calls step once an interval, until it fails or ctx ends. It does not make up for steps that it has missed.
func every(ctx context.Context, interval time.Duration, step func(n int) error) error {
	ticks := time.Tick(interval)
	for n := 0; ; n++ {
		if err := step(n); err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// A groupRow is a closed loop: each connection sends a batch once it has the replies to the last.
type groupRow struct {
	name               string
	connections, depth int
	reads              bool
}

func groupRows() []groupRow {
	return []groupRow{
		{"ZADD, 1 connection", 1, 1, false},
		{"ZADD, 50 connections", connections, 1, false},
		{"ZADD, 50 connections, depth 32", connections, pipelineDepth, false},
		{"ZSCORE, 50 connections", connections, 1, true},
	}
}

func runGroup(ctx context.Context, b *testbed) ([]*table, error) {
	speed, err := b.measureGroupSpeed(ctx)
	if err != nil {
		return nil, err
	}
	recovery, err := b.measureRecovery(ctx)
	return append(speed, recovery), err
}

func (b *testbed) measureGroupSpeed(ctx context.Context) ([]*table, error) {
	rows := slices.DeleteFunc(groupRows(), func(r groupRow) bool { return !b.only.MatchString(r.name) })
	if len(rows) == 0 {
		return nil, nil
	}
	var groups []*group
	var programs []program
	for _, start := range []func(context.Context) (*group, error){b.startRaftGroup, b.startSingleNode, b.startRedisGroup} {
		g, err := start(ctx)
		if err != nil {
			return nil, err
		}
		defer g.stop()
		if err := g.fill(ctx, b.members); err != nil {
			return nil, g.failed("loading", err)
		}
		groups, programs = append(groups, g), append(programs, g.program)
	}
	set := fmt.Sprintf("every write synced, one set of %d members", b.members)
	throughput := b.newTable("Commands a second, "+set, rate, 0)
	median := b.newTable("Median wait for a batch's replies in milliseconds, "+set, cost, 2)
	tail := b.newTable("99th percentile of that wait in milliseconds", cost, 2)
	for round := range b.rounds {
		b.progress.Printf("round %d of %d", round+1, b.rounds)
		for _, r := range rows {
			for _, g := range inTurn(groups, round) {
				name := g.program.name
				perSecond, waits, err := b.driveGroup(ctx, g, r, round)
				if err != nil {
					return nil, g.failed(r.name, err)
				}
				b.progress.Printf("  %-30s %-17s %7.0f a second", r.name, name, perSecond)
				throughput.add(r.name, name, perSecond)
				median.add(r.name, name, milliseconds(percentile(waits, 50)))
				tail.add(r.name, name, milliseconds(percentile(waits, 99)))
			}
		}
	}
	tables := []*table{throughput, median, tail}
	for _, t := range tables {
		t.programs, t.eachPeer = programs, true
	}
	return tables, nil
}

// driveGroup runs r at g's leader for -window. It returns the commands a second, and the batches' waits, sorted.
func (b *testbed) driveGroup(ctx context.Context, g *group, r groupRow, round int) (float64, []time.Duration, error) {
	clients, err := g.leader.dialMany(ctx, r.connections)
	if err != nil {
		return 0, nil, err
	}
	defer closeAll(clients)
	waits := make([][]time.Duration, len(clients))
	defer pauseCollector()()
	end := time.Now().Add(b.window)
	err = runClients(ctx, clients, func(i int, c *client) error {
		random := rand.New(rand.NewPCG(uint64(workload{name: r.name}.seed(round)), uint64(i)))
		for {
			wait, err := r.sendBatch(c, func() int { return random.IntN(b.members) }, g.needsWait)
			// The last batches do not count: with no traffic behind them, Redis's may wait for a second.
			if err != nil || time.Now().After(end) {
				return err
			}
			waits[i] = append(waits[i], wait)
		}
	})
	if err != nil {
		return 0, nil, err
	}
	all := slices.Concat(waits...)
	if len(all) == 0 {
		return 0, nil, errors.New("no batch was answered in time; raise -window")
	}
	slices.Sort(all)
	// A follower that is behind must not catch up during the next measurement.
	return float64(len(all)*r.depth) / b.window.Seconds(), all, g.settle(ctx)
}

// sendBatch returns the time from sending a batch until all of it is answered, and all its writes are durable.
func (r groupRow) sendBatch(c *client, pick func() int, needsWait bool) (time.Duration, error) {
	want := step{values: 1, last: "0"} // no member is new
	for range r.depth {
		if r.reads {
			c.queue([]string{"ZSCORE", zsetKey, memberName(pick())})
			want.last = ""
		} else {
			c.queueZAdd(1, func(int) (int, int) { return pick(), pick() })
		}
	}
	sent := time.Now()
	if err := c.flush(); err != nil {
		return 0, err
	}
	for range r.depth {
		if _, err := want.read(c, true); err != nil {
			return 0, err
		}
	}
	if needsWait && !r.reads {
		if err := awaitMajority(c); err != nil {
			return 0, err
		}
	}
	return time.Since(sent), nil
}

// awaitMajority is not pipelined with the writes. Redis would then ask its replicas
// before they have synced, and hear again only at their next report, up to a second later.
func awaitMajority(c *client) error {
	reply, err := c.list("WAITAOF", "1", "1", "0")
	if err != nil {
		return fmt.Errorf("WAITAOF: %w", err)
	}
	if len(reply) != 2 || reply[0] != "1" || reply[1] == "0" {
		return fmt.Errorf("WAITAOF answered %q, which is not a majority", reply)
	}
	return nil
}

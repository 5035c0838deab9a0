package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// cyclePending keeps the queue from ever being empty, or small enough for a compact encoding.
const cyclePending = 10_000

func runCycle(ctx context.Context, b *testbed) ([]*table, error) {
	workloads := b.chosen([]workload{{name: "cycle, pipeline depth 32", depth: 32}, {name: "cycle, no pipeline", depth: 1}})
	if len(workloads) == 0 {
		return nil, nil
	}
	cpu := b.newTable("Server CPU time to add, take and acknowledge a job, in nanoseconds", cost, 0)
	cpu.targets["cycle, pipeline depth 32"] = 3
	cpu.targets["cycle, no pipeline"] = 3
	err := b.eachRound(ctx, noPersistence(), func(_ int, servers []*server) error {
		queues := make([]jobQueue, len(servers))
		for i, s := range servers {
			var err error
			if queues[i], err = b.openQueue(s); err != nil {
				return s.failed("loading", err)
			}
		}
		for _, w := range workloads {
			for i, s := range servers {
				jobs := w.requests(b.cycles)
				used, err := cpuUsed(s, func() error { return driveCycles(ctx, s, queues[i], jobs, w.depth) })
				if err != nil {
					return s.failed(w.name, err)
				}
				nanos := float64(used) / float64(jobs)
				b.progress.Printf("  %-24s %-7s %6.0f ns", w.name, s.name, nanos)
				cpu.add(w.name, s.name, nanos)
			}
		}
		return nil
	})
	return []*table{cpu}, err
}

func (b *testbed) openQueue(s *server) (q jobQueue, err error) {
	if s.name == b.programs[0].name {
		q = nativeQueue{}
	} else if q, err = loadLuaQueue(s.client); err != nil {
		return nil, err
	}
	return q, loadPending(s.client, q, cyclePending)
}

func driveCycles(ctx context.Context, s *server, q jobQueue, jobs, depth int) error {
	return s.withClients(ctx, connections, func(i int, c *client) error {
		for first := i * depth; first < jobs; first += connections * depth {
			if err := cycleBatch(c, q, first, depth); err != nil {
				return err
			}
		}
		return nil
	})
}

// cycleBatch adds n jobs, then takes and acknowledges n, which may be another
// connection's. Since every connection adds first, no take may come back empty.
func cycleBatch(c *client, q jobQueue, first, n int) error {
	if err := c.load(n, "1", func(i int) []string { return q.add(strconv.Itoa(first+i), 0) }); err != nil {
		return err
	}
	taken := make([]lease, n)
	err := c.pipeline(n, func(int) { c.queue(q.take()) }, func(i int) error {
		reply, err := readList(c.replies)
		if err != nil {
			return err
		}
		leases, err := q.leases(reply)
		if err != nil {
			return err
		}
		if len(leases) != 1 || !slices.Contains(reply, payload) {
			return fmt.Errorf("a take answered %q, want one job and its payload", reply)
		}
		taken[i] = leases[0]
		return nil
	})
	if err != nil {
		return err
	}
	return acknowledge(c, q, taken)
}

// cpuUsed returns the CPU time that the server used during work.
func cpuUsed(s *server, work func() error) (time.Duration, error) {
	before, err := cpuTime(s.pid)
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, err := cpuTime(s.pid)
	return after - before, err
}

package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// unpipelinedShare is how many times fewer commands than -requests a measurement of connections sends.
	unpipelinedShare = 10
	// minAsks keeps many connections busy for long enough that the start and the end count for little.
	minAsks = 10
)

func connectionsRow(n int) string { return fmt.Sprintf("ZADD, no pipeline, connections: %d", n) }

func runConnections(ctx context.Context, b *testbed) ([]*table, error) {
	counts := slices.DeleteFunc([]int{1, connections, 5000}, func(n int) bool { return !b.only.MatchString(connectionsRow(n)) })
	if len(counts) == 0 {
		return nil, nil
	}
	set := fmt.Sprintf("one set of %d members", b.members)
	cpu := b.newTable("Server CPU time per command in nanoseconds, "+set, cost, 0)
	tail := b.newTable("99th percentile of the wait for a reply in microseconds, "+set, cost, 0)
	err := b.withServersAndFloor(ctx, func(servers []*server) error {
		for _, s := range withData(servers) {
			if err := fillZSet(s, b.members, randomScores(b.members)); err != nil {
				return s.failed("loading", err)
			}
		}
		for round := range b.rounds {
			for _, n := range counts {
				row := connectionsRow(n)
				cpu.targets[row], tail.targets[row] = 1, 1
				for _, s := range inTurn(servers, round) {
					used, waits, err := b.askOnEach(ctx, s, n, workload{name: row}.seed(round))
					if err != nil {
						return s.failed(row, err)
					}
					nanos := float64(used) / float64(len(waits))
					b.progress.Printf("  %-38s %-7s %6.0f ns", row, s.name, nanos)
					cpu.add(row, s.name, nanos)
					tail.add(row, s.name, 1000*milliseconds(percentile(waits, 99)))
				}
			}
		}
		return nil
	})
	return []*table{cpu, tail}, err
}

// askOnEach has n probes send one ZADD after another. It returns the server's CPU time, and the waits, sorted.
func (b *testbed) askOnEach(ctx context.Context, s *server, n, seed int) (time.Duration, []time.Duration, error) {
	clients, err := s.dialMany(ctx, n)
	if err != nil {
		return 0, nil, err
	}
	defer closeAll(clients)
	probes := make([]*probe, n)
	for i, c := range clients {
		if probes[i], err = newProbe(c, randomZAdd(b.members, uint64(seed)+uint64(i))); err != nil {
			return 0, nil, err
		}
	}
	asks := max(b.requests/unpipelinedShare/n, minAsks)
	waits := make([]time.Duration, n*asks)
	defer pauseCollector()()
	used, err := cpuUsed(s, func() error {
		return runClients(ctx, clients, func(i int, _ *client) (err error) {
			for ask := 0; ask < asks && err == nil; ask++ {
				waits[i*asks+ask], err = probes[i].ask()
			}
			return err
		})
	})
	if err != nil {
		return 0, nil, err
	}
	slices.Sort(waits)
	// The next server shares the core, and must not be timed while this one closes connections.
	closeAll(clients)
	return used, waits, sleep(ctx, time.Duration(n)*20*time.Microsecond)
}

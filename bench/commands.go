package main

import (
	"context"
	"fmt"
	"slices"
)

// minMembers leaves room in a set for the longest range and for the rows that remove members.
const minMembers = 10 * longestRange

func runCommands(ctx context.Context, b *testbed) ([]*table, error) {
	if b.members < minMembers {
		return nil, fmt.Errorf("-members must be at least %d", minMembers)
	}
	cpu := b.newTable(fmt.Sprintf("Server CPU time per command in nanoseconds, one set of %d members unless the row says otherwise",
		b.members), cost, 0)
	for _, g := range rowGroups(b.members) {
		g.rows = slices.DeleteFunc(g.rows, func(r commandRow) bool { return !b.only.MatchString(r.name) })
		if len(g.rows) == 0 {
			continue
		}
		g.data.shuffle()
		err := b.withServersAndFloor(ctx, func(servers []*server) error { return b.measureGroup(ctx, servers, g, cpu) })
		if err != nil {
			return nil, err
		}
	}
	return []*table{cpu}, nil
}

func (b *testbed) measureGroup(ctx context.Context, servers []*server, g rowGroup, cpu *table) error {
	b.progress.Printf("loading %s", g.data.name)
	for _, s := range withData(servers) {
		if err := g.data.load(s.client); err != nil {
			return s.failed("loading", err)
		}
	}
	for round := range b.rounds {
		for _, row := range g.rows {
			p := row.plan(&g.data, b.budget, round)
			cpu.targets[row.name] = row.target
			for _, s := range inTurn(servers, round) {
				nanos, err := p.measure(ctx, s, &g.data)
				if err != nil {
					return s.failed(row.name, err)
				}
				b.progress.Printf("  %-44s %-7s %6.0f ns", row.name, s.name, nanos)
				cpu.add(row.name, s.name, nanos)
			}
		}
	}
	return nil
}

// measure returns the CPU time of a command in nanoseconds. Connecting and refilling are not timed.
func (p plan) measure(ctx context.Context, s *server, d *dataset) (float64, error) {
	clients, err := s.dialMany(ctx, min(connections, len(p.batches)))
	if err != nil {
		return 0, err
	}
	defer closeAll(clients)
	used, err := cpuUsed(s, func() error { return p.send(ctx, clients, s.holdsData()) })
	if err == nil && s.holdsData() {
		if err = d.add(s.client, 0, p.removed); err == nil {
			err = d.check(s.client)
		}
	}
	return float64(used) / float64(len(p.replies)), err
}

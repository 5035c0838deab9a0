package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
)

const (
	zsetKey   = "board"
	growthRow = "memory growth for the load"
	totalRow  = "memory after the workloads"
)

func zsetWorkloads() []workload {
	return []workload{
		{"ZADD", 32, "ZADD " + zsetKey + " __rand_int__ m:__rand_int__"},
		{"ZINCRBY", 32, "ZINCRBY " + zsetKey + " __rand_int__ m:__rand_int__"},
		{"ZRANK", 32, "ZRANK " + zsetKey + " m:__rand_int__"},
		{"ZSCORE", 32, "ZSCORE " + zsetKey + " m:__rand_int__"},
	}
}

func runZSet(ctx context.Context, b *testbed) ([]*table, error) {
	workloads := b.chosen(zsetWorkloads())
	if len(workloads) == 0 && !b.only.MatchString(growthRow) && !b.only.MatchString(totalRow) {
		return nil, nil
	}
	set := fmt.Sprintf("one set of %d members", b.members)
	speed := b.newSpeedTables(set, b.requests)
	memory := b.newTable("Resident memory in MiB, "+set, size, 1)
	speed.cpu.targets = map[string]float64{"ZADD": hotTarget, "ZINCRBY": hotTarget, "ZRANK": hotTarget, "ZSCORE": commonTarget}
	memory.targets[growthRow] = memoryTarget

	measure := func(round int, servers []*server) error {
		for _, s := range withData(servers) {
			growth, err := memoryGrowth(s, func() error { return loadZSet(s, b.members, round) })
			if err != nil {
				return s.failed("loading", err)
			}
			memory.add(growthRow, s.name, mebibytes(growth))
		}
		if err := speed.measure(ctx, servers, workloads, round); err != nil {
			return err
		}
		for _, s := range withData(servers) {
			total, err := residentBytes(s.pid)
			if err != nil {
				return s.failed(totalRow, err)
			}
			memory.add(totalRow, s.name, mebibytes(total))
		}
		return nil
	}
	for round := range b.rounds {
		b.progress.Printf("round %d of %d", round+1, b.rounds)
		if err := b.withServersAndFloor(ctx, func(servers []*server) error { return measure(round, inTurn(servers, round)) }); err != nil {
			return nil, err
		}
	}
	return []*table{speed.cpu, speed.throughput, memory}, nil
}

// speedTables collect the CPU time and throughput of workloads on the set.
type speedTables struct {
	bed             *testbed
	requests        int // in a pipelined measurement
	cpu, throughput *table
}

func (b *testbed) newSpeedTables(subject string, requests int) speedTables {
	cpu := b.newTable("Server CPU time per command in nanoseconds, "+subject, cost, 0)
	return speedTables{b, requests, cpu, b.newTable("Thousands of commands a second, "+subject, rate, 0)}
}

// measure runs a workload on every server before it starts the next.
func (t speedTables) measure(ctx context.Context, servers []*server, workloads []workload, round int) error {
	for _, w := range workloads {
		for _, s := range servers {
			r, err := t.bed.drive(ctx, s, w, w.requests(t.requests), round)
			if err == nil && s.holdsData() {
				err = checkZSet(s, t.bed.members)
			}
			if err != nil {
				return s.failed(w.name, err)
			}
			t.bed.progress.Printf("  %-30s %-7s %6.0f ns", w.name, s.name, r.nanosPerCommand)
			t.cpu.add(w.name, s.name, r.nanosPerCommand)
			if s.holdsData() {
				t.throughput.add(w.name, s.name, r.commandsPerSecond/1000)
			}
		}
	}
	return nil
}

// loadZSet adds every member that m:__rand_int__ can name, with scores from
// the range that __rand_int__ gives, so that the workloads update and never add.
func loadZSet(s *server, members, round int) error {
	scores := rand.New(rand.NewPCG(uint64(round), 0))
	err := s.client.load(members, "1", func(i int) []string {
		return []string{"ZADD", zsetKey, strconv.Itoa(scores.IntN(members)), memberName(i)}
	})
	if err != nil {
		return err
	}
	return checkZSet(s, members)
}

func checkZSet(s *server, members int) error {
	got, err := s.client.do("ZCARD", zsetKey)
	if err == nil && got != strconv.Itoa(members) {
		err = fmt.Errorf("the set has %s members, want %d", got, members)
	}
	return err
}

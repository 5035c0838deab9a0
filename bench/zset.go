package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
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
		{"ZADD, no pipeline", 1, "ZADD " + zsetKey + " __rand_int__ m:__rand_int__"},
	}
}

func runZSet(ctx context.Context, b *testbed) ([]*table, error) {
	workloads := slices.DeleteFunc(zsetWorkloads(), func(w workload) bool { return !b.only.MatchString(w.name) })
	if len(workloads) == 0 && !b.only.MatchString(growthRow) && !b.only.MatchString(totalRow) {
		return nil, nil
	}
	set := fmt.Sprintf("one set of %d members", b.members)
	cpu := b.newTable("Server CPU time per command in nanoseconds, "+set, cost, 0)
	throughput := b.newTable("Thousands of commands a second, "+set, rate, 0)
	memory := b.newTable("Resident memory in MiB, "+set, size, 1)

	err := b.eachRound(ctx, noPersistence(), func(round int, servers []*server) error {
		for _, s := range servers {
			growth, err := memoryGrowth(s, func() error { return loadZSet(s, b.members, round) })
			if err != nil {
				return s.failed("loading", err)
			}
			memory.add(growthRow, s.name, mebibytes(growth))
		}
		for _, w := range workloads {
			for _, s := range servers {
				r, err := b.drive(ctx, s, w, round)
				if err == nil {
					err = checkZSet(s, b.members)
				}
				if err != nil {
					return s.failed(w.name, err)
				}
				b.progress.Printf("  %-18s %-7s %6.0f ns", w.name, s.name, r.nanosPerCommand)
				cpu.add(w.name, s.name, r.nanosPerCommand)
				throughput.add(w.name, s.name, r.commandsPerSecond/1000)
			}
		}
		for _, s := range servers {
			total, err := residentBytes(s.pid)
			if err != nil {
				return s.failed(totalRow, err)
			}
			memory.add(totalRow, s.name, mebibytes(total))
		}
		return nil
	})
	return []*table{cpu, throughput, memory}, err
}

// loadZSet adds every member that m:__rand_int__ can name, with scores from
// the range that __rand_int__ gives, so that the workloads update and never add.
func loadZSet(s *server, members, round int) error {
	scores := rand.New(rand.NewPCG(uint64(round), 0))
	err := s.client.load(members, "1", func(i int) []string {
		return []string{"ZADD", zsetKey, strconv.Itoa(scores.IntN(members)), fmt.Sprintf("m:%012d", i)}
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

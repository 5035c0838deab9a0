package main

import (
	"context"
	"fmt"
	"strconv"
)

// runThreads lets zdelay use the client's core too, since a second loop has nothing to gain on one core.
func runThreads(ctx context.Context, b *testbed) ([]*table, error) {
	workloads := b.chosen([]workload{
		{"ZADD, both cores", pipelineDepth, "ZADD " + zsetKey + " __rand_int__ m:__rand_int__"},
		{"ZSCORE, both cores", pipelineDepth, "ZSCORE " + zsetKey + " m:__rand_int__"},
		{"ZADD, no pipeline, both cores", 1, "ZADD " + zsetKey + " __rand_int__ m:__rand_int__"},
	})
	if len(workloads) == 0 {
		return nil, nil
	}
	var servers []*server
	for _, threads := range []int{1, 2} {
		p := b.programs[0]
		p.name, p.bothCores = fmt.Sprintf("io-threads %d", threads), true
		s, err := b.startServer(ctx, p, append(noPersistence(), "--io-threads", strconv.Itoa(threads)))
		if err != nil {
			return nil, err
		}
		defer s.stop()
		if err := checkThreads(s, threads); err != nil {
			return nil, s.failed("starting", err)
		}
		if err := fillZSet(s, b.members, randomScores(b.members)); err != nil {
			return nil, s.failed("loading", err)
		}
		servers = append(servers, s)
	}
	speed := b.newSpeedTables("zdelay on two cores, one of them shared with the client", b.requests)
	speed.cpu.quantity, speed.throughput.quantity = reading, reading
	for round := range b.rounds {
		if err := speed.measure(ctx, inTurn(servers, round), workloads, round); err != nil {
			return nil, err
		}
	}
	return []*table{speed.cpu, speed.throughput}, nil
}

func checkThreads(s *server, want int) error {
	got, err := s.client.mapInt("io-threads", "CONFIG", "GET", "io-threads")
	if err == nil && got != int64(want) {
		err = fmt.Errorf("io-threads is %d, want %d", got, want)
	}
	return err
}

package main

import (
	"context"
	"errors"
	"fmt"
)

func loggedWorkloads(fsync string) []workload {
	var workloads []workload
	for _, name := range []string{"ZADD", "ZINCRBY"} {
		command := name + " " + zsetKey + " __rand_int__ m:__rand_int__"
		workloads = append(workloads,
			workload{name + ", " + fsync, 32, command},
			workload{name + ", " + fsync + ", no pipeline", 1, command})
	}
	return workloads
}

func runLogged(ctx context.Context, b *testbed) ([]*table, error) {
	speed := b.newSpeedTables(fmt.Sprintf("one set of %d members, with the log on", b.members), b.loggedRequests)
	speed.cpu.targets = map[string]float64{"ZADD, everysec": hotTarget, "ZINCRBY, everysec": hotTarget}
	speed.throughput.targets = map[string]float64{"ZADD, always": 1, "ZADD, always, no pipeline": 1}
	for _, fsync := range []string{"everysec", "always"} {
		workloads := b.chosen(loggedWorkloads(fsync))
		if len(workloads) == 0 {
			continue
		}
		err := b.withServers(ctx, withLog(fsync), func(servers []*server) error {
			for _, s := range servers {
				if err := fillLogged(s, b.members, randomScores(b.members)); err != nil {
					return s.failed("loading", err)
				}
			}
			for round := range b.rounds {
				b.progress.Printf("%s, round %d of %d", fsync, round+1, b.rounds)
				if err := speed.measure(ctx, inTurn(servers, round), workloads, round); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return []*table{speed.cpu, speed.throughput}, nil
}

// fillLogged is fillZSet for a server that must have its log on.
func fillLogged(s *server, members int, score func(member int) int) error {
	enabled, err := s.client.info("persistence", "aof_enabled")
	if err != nil {
		return err
	}
	if enabled[0] != 1 {
		return errors.New("INFO says that the log is off")
	}
	return fillZSet(s, members, score)
}

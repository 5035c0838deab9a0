package main

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

const (
	// luaClaim is the usual hand-written delay queue. KEYS: a sorted set of deadlines. ARGV: now, the most to take.
	luaClaim = `
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, ARGV[2])
if #due > 0 then redis.call('ZREM', KEYS[1], unpack(due)) end
return due`

	// scriptNow is the time that every call is given, in Unix milliseconds.
	scriptNow = 1_800_000_000_000
)

type scriptRow struct {
	workload
	due int // members that each call takes
}

func scriptRows() []scriptRow {
	return []scriptRow{
		{workload{name: "script, 1 due", depth: 32}, 1},
		{workload{name: "script, 10 due", depth: 32}, 10},
		{workload{name: "script, none due", depth: 32}, 0},
		{workload{name: "script, 1 due, no pipeline", depth: 1}, 1},
	}
}

func runScript(ctx context.Context, b *testbed) ([]*table, error) {
	var rows []scriptRow
	for _, row := range scriptRows() {
		if b.only.MatchString(row.name) {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return nil, nil
	}
	cpu := b.newTable("Server CPU time per call of a ZRANGEBYSCORE-and-ZREM script, in nanoseconds", cost, 0)
	err := b.eachRound(ctx, noPersistence(), func(_ int, servers []*server) error {
		for _, row := range rows {
			for _, s := range servers {
				calls := row.requests(b.calls)
				used, err := row.measure(ctx, s, calls)
				if err != nil {
					return s.failed(row.name, err)
				}
				nanos := float64(used) / float64(calls)
				b.progress.Printf("  %-26s %-7s %6.0f ns", row.name, s.name, nanos)
				cpu.add(row.name, s.name, nanos)
				cpu.targets[row.name] = 1
			}
		}
		return nil
	})
	return []*table{cpu}, err
}

// measure loads the members that the calls will take, and returns the CPU time of the calls alone.
func (r scriptRow) measure(ctx context.Context, s *server, calls int) (time.Duration, error) {
	sha, err := s.client.do("SCRIPT", "LOAD", luaClaim)
	if err != nil {
		return 0, err
	}
	if _, err := s.client.do("DEL", zsetKey); err != nil {
		return 0, err
	}
	due := int64(calls) * int64(r.due)
	err = s.client.load(int(due)+cyclePending, "1", func(i int) []string {
		return []string{"ZADD", zsetKey, strconv.FormatInt(scriptNow+1-due+int64(i), 10), memberName(i)}
	})
	if err != nil {
		return 0, err
	}
	call := []string{"EVALSHA", sha, "1", zsetKey, strconv.FormatInt(scriptNow, 10), strconv.Itoa(max(r.due, 1))}
	used, err := cpuUsed(s, func() error {
		return s.withClients(ctx, connections, func(i int, c *client) error {
			for first := i * r.depth; first < calls; first += connections * r.depth {
				if err := r.callBatch(c, call); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil {
		return 0, err
	}
	return used, checkZSet(s, cyclePending)
}

func (r scriptRow) callBatch(c *client, call []string) error {
	return c.pipeline(r.depth, func(int) { c.queue(call) }, func(int) error {
		taken := 0
		err := scanReply(c.replies, func([]byte) { taken++ })
		if err == nil && taken != r.due {
			err = fmt.Errorf("a call took %d members, want %d", taken, r.due)
		}
		return err
	})
}

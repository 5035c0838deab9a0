package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

const bytesRow = "resident bytes per member"

// A scaleRun is the tables of what is measured on very large sets, in zdelay alone.
type scaleRun struct {
	bed                           *testbed
	holdups                       holdupTable
	costs                         *table
	workloads                     []workload
	growRow, deleteRow, expireRow string
}

func runScale(ctx context.Context, b *testbed) ([]*table, error) {
	r := scaleRun{
		bed:       b,
		holdups:   b.newHoldupTable("Hold-ups of a client that sends PING to zdelay in a loop", ping()),
		costs:     b.newTable("zdelay's CPU time per command in nanoseconds, and its memory, by the size of the set", reading, 0),
		workloads: b.chosen(zsetWorkloads()),
		growRow:   fmt.Sprintf("a set grows to %d members", b.large),
		deleteRow: fmt.Sprintf("a set of %d is deleted", b.large),
		expireRow: fmt.Sprintf("%d keys expire at once", b.members),
	}
	wantCosts := len(r.workloads) > 0 || b.only.MatchString(bytesRow)
	for round := range b.rounds {
		for _, step := range []struct {
			name    string
			wanted  bool
			measure func(*server) error
		}{
			{noiseFloorRow, b.only.MatchString(noiseFloorRow), func(s *server) error { return r.holdups.watchIdle(ctx, s, b.window) }},
			{"the smaller set", wantCosts, func(s *server) error {
				return r.measureCosts(ctx, s, b.members, round, func() error { return growZSet(s, b.members) })
			}},
			{"the larger set", wantCosts || slices.ContainsFunc([]string{r.growRow, r.deleteRow}, b.only.MatchString),
				func(s *server) error { return r.measureLarge(ctx, s, round) }},
			{r.expireRow, b.only.MatchString(r.expireRow), func(s *server) error { return r.measureExpiry(ctx, s) }},
		} {
			if !step.wanted {
				continue
			}
			b.progress.Printf("  round %d: %s", round+1, step.name)
			if err := b.withZdelay(ctx, step.name, step.measure); err != nil {
				return nil, err
			}
		}
	}
	return []*table{r.holdups.table, r.costs}, nil
}

// growZSet sends one ZADD at a time, so that another client never waits behind a pipeline of them.
func growZSet(s *server, members int) error {
	c, score := s.client, randomScores(members)
	for first := 0; first < members; first += fillWidth {
		c.queueZAdd(min(fillWidth, members-first), func(i int) (int, int) { return score(first + i), first + i })
		if err := c.flush(); err != nil {
			return err
		}
		if err := scanReply(c.replies, func([]byte) {}); err != nil {
			return err
		}
	}
	return checkZSet(s, members)
}

func (r scaleRun) measureLarge(ctx context.Context, s *server, round int) error {
	members := r.bed.large
	err := r.measureCosts(ctx, s, members, round, func() error {
		return r.holdups.watch(ctx, s, r.growRow, func() error { return growZSet(s, members) })
	})
	if err != nil {
		return err
	}
	return r.holdups.watch(ctx, s, r.deleteRow, func() error {
		if err := s.client.load(1, "1", func(int) []string { return []string{"DEL", zsetKey} }); err != nil {
			return err
		}
		return sleep(ctx, r.bed.window) // the memory is freed afterwards
	})
}

func (r scaleRun) measureCosts(ctx context.Context, s *server, members, round int, load func() error) error {
	growth, err := memoryGrowth(s, load)
	if err != nil {
		return err
	}
	column := fmt.Sprintf("%d members", members)
	sized := *r.bed
	sized.members = members
	for _, w := range r.workloads {
		result, err := sized.drive(ctx, s, w, w.requests(sized.requests), round)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		r.costs.add(w.name, column, result.nanosPerCommand)
	}
	r.costs.add(bytesRow, column, float64(growth)/float64(members))
	return checkZSet(s, members)
}

func (r scaleRun) measureExpiry(ctx context.Context, s *server) error {
	keys := r.bed.members
	moment, err := burst{r.expireRow, arrangeExpiry, 1500 * time.Nanosecond}.arrangeInTime(s.client, keys)
	if err != nil {
		return err
	}
	before, err := s.client.info("stats", "expired_keys")
	if err != nil {
		return err
	}
	if err := sleep(ctx, time.Until(moment)-runUp); err != nil {
		return err
	}
	return r.holdups.watch(ctx, s, r.expireRow, func() error {
		return poll(ctx, func() (bool, error) {
			now, err := s.client.info("stats", "expired_keys")
			return err == nil && now[0]-before[0] == int64(keys), err
		})
	})
}

func arrangeExpiry(c *client, keys int, lead time.Duration) (time.Time, error) {
	if _, err := c.do("FLUSHALL"); err != nil {
		return time.Time{}, err
	}
	if err := c.load(keys, "1", func(i int) []string { return []string{"ZADD", strconv.Itoa(i), "0", memberName(i)} }); err != nil {
		return time.Time{}, err
	}
	moment := wholeMillisecondIn(lead)
	at := unixMillis(moment)
	return moment, c.load(keys, "1", func(i int) []string { return []string{"PEXPIREAT", strconv.Itoa(i), at} })
}

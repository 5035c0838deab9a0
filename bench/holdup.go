package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	burstWaiters = 8
	burstBatch   = 100
	// runUp is how long before a burst the probe and the waiters start.
	runUp = 100 * time.Millisecond
)

// A burst makes many jobs available in one millisecond.
type burst struct {
	name string
	// arrange sets the burst for about lead after it starts its timed part, and returns that moment.
	arrange func(c *client, jobs int, lead time.Duration) (time.Time, error)
	perJob  time.Duration // a first guess at the lead that each job needs
}

func runHoldup(ctx context.Context, b *testbed) ([]*table, error) {
	idle := b.newTable("CPU time of an idle zdelay", reading, 3)
	holdups := b.newHoldupTable("Hold-ups of a client that sends PING to zdelay in a loop", ping())
	steps := []struct {
		row     string
		measure func(s *server, row string) error
	}{
		{"no waiters", func(s *server, row string) error { return b.measureIdle(ctx, s, idle, row, 0) }},
		{fmt.Sprintf("%d waiters", b.waiters), func(s *server, row string) error {
			return b.measureIdle(ctx, s, idle, row, b.waiters)
		}},
		{noiseFloorRow, func(s *server, _ string) error { return holdups.watchIdle(ctx, s, b.window) }},
		{fmt.Sprintf("%d jobs come due", b.jobs), func(s *server, row string) error {
			return burst{row, arrangeDue, 2500 * time.Nanosecond}.measure(ctx, s, holdups, b.jobs)
		}},
		{fmt.Sprintf("%d leases end", b.jobs), func(s *server, row string) error {
			return burst{row, arrangeLeaseEnd, 2000 * time.Nanosecond}.measure(ctx, s, holdups, b.jobs)
		}},
	}
	for round := range b.rounds {
		for _, step := range inTurn(steps, round) {
			if !b.only.MatchString(step.row) {
				continue
			}
			b.progress.Printf("  round %d: %s", round+1, step.row)
			if err := b.withZdelay(ctx, step.row, func(s *server) error { return step.measure(s, step.row) }); err != nil {
				return nil, err
			}
		}
	}
	return []*table{idle, holdups.table}, nil
}

func (b *testbed) measureIdle(ctx context.Context, s *server, t *table, row string, waiters int) error {
	var q nativeQueue
	if err := loadPending(s.client, q, 1); err != nil {
		return err
	}
	for range waiters {
		c, err := s.dial(ctx)
		if err != nil {
			return err
		}
		defer c.close()
		c.queue(append(q.take(), "BLOCK", "0"))
		if err := c.flush(); err != nil {
			return err
		}
	}
	if err := awaitBlocked(ctx, s, waiters); err != nil {
		return err
	}
	used, err := cpuUsed(s, func() error { return sleep(ctx, b.window) })
	if err != nil {
		return err
	}
	t.add(row, "milliseconds a second", milliseconds(used)/b.window.Seconds())
	return awaitBlocked(ctx, s, waiters)
}

// awaitBlocked returns once want clients are blocked, and the server has had a moment to settle.
func awaitBlocked(ctx context.Context, s *server, want int) error {
	for deadline := time.Now().Add(startTimeout); ; {
		blocked, err := s.client.info("clients", "blocked_clients")
		if err := errors.Join(err, sleep(ctx, 20*time.Millisecond)); err != nil || blocked[0] == int64(want) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%d clients are blocked, want %d", blocked[0], want)
		}
	}
}

func (u burst) measure(ctx context.Context, s *server, t holdupTable, jobs int) error {
	moment, err := u.arrangeInTime(s.client, jobs)
	if err != nil {
		return err
	}
	if err := sleep(ctx, time.Until(moment)-runUp); err != nil {
		return err
	}
	if err := t.watch(ctx, s, u.name, func() error { return takeAll(ctx, s, jobs, moment) }); err != nil {
		return err
	}
	leased, err := s.client.mapInt("leased", "DQ.STATS", queueKey)
	if err == nil && leased != int64(jobs) {
		err = fmt.Errorf("%d jobs are leased, want %d", leased, jobs)
	}
	return err
}

// arrangeInTime has to fix the moment before it knows how long the arranging
// takes. If the moment comes too soon, it starts again with a longer lead.
func (u burst) arrangeInTime(c *client, jobs int) (time.Time, error) {
	lead := 3*runUp + time.Duration(jobs)*u.perJob
	for range 4 {
		moment, err := u.arrange(c, jobs, lead)
		if err != nil || time.Until(moment) > runUp {
			return moment, err
		}
		if _, err := c.do("DEL", queueKey); err != nil {
			return time.Time{}, err
		}
		lead = (lead + runUp - time.Until(moment)) * 3 / 2
	}
	return time.Time{}, errors.New("the burst kept starting before it was arranged; the machine is too busy")
}

func arrangeDue(c *client, jobs int, lead time.Duration) (time.Time, error) {
	due := wholeMillisecondIn(lead)
	return due, c.load(jobs, "1", func(i int) []string { return nativeQueue{}.addAt(strconv.Itoa(i), due) })
}

func arrangeLeaseEnd(c *client, jobs int, lead time.Duration) (time.Time, error) {
	if _, err := arrangeDue(c, jobs, 0); err != nil {
		return time.Time{}, err
	}
	taken, err := countTaken(c, nativeQueue{}.takeMany(jobs, lead))
	if err != nil {
		return time.Time{}, err
	}
	if taken != jobs {
		return time.Time{}, fmt.Errorf("DQ.TAKE leased %d jobs, want %d", taken, jobs)
	}
	// A job whose lease has ended no longer says when it did.
	if leased, err := c.mapInt("leased", "DQ.STATS", queueKey); err != nil || leased < int64(jobs) {
		return time.Now(), err
	}
	first, firstErr := c.mapInt("lease-until", "DQ.GET", queueKey, "0")
	last, lastErr := c.mapInt("lease-until", "DQ.GET", queueKey, strconv.Itoa(jobs-1))
	if err = errors.Join(firstErr, lastErr); err == nil && first != last {
		err = fmt.Errorf("the leases end from %d to %d, not in one millisecond", first, last)
	}
	return time.UnixMilli(first), err
}

// takeAll has waiters take the jobs that become available at moment.
func takeAll(ctx context.Context, s *server, jobs int, moment time.Time) error {
	errAllTaken := errors.New("every job is taken") // ends the waiters that are still blocked
	take := append(nativeQueue{}.takeMany(burstBatch, distant), "BLOCK", "0")
	var total atomic.Int64
	err := s.withClients(ctx, burstWaiters, func(_ int, c *client) error {
		for {
			n, err := countTaken(c, take)
			if err != nil {
				return err
			}
			if early := time.Until(moment); early > 0 {
				return fmt.Errorf("%d jobs came %v early", n, early)
			}
			if total.Add(int64(n)) >= int64(jobs) {
				return errAllTaken
			}
		}
	})
	if errors.Is(err, errAllTaken) && total.Load() == int64(jobs) {
		return nil
	}
	return fmt.Errorf("took %d of %d jobs: %w", total.Load(), jobs, err)
}

// countTaken sends a DQ.TAKE and counts the jobs, without keeping them.
func countTaken(c *client, take []string) (int, error) {
	c.queue(take)
	if err := c.flush(); err != nil {
		return 0, err
	}
	values := 0
	err := scanReply(c.replies, func([]byte) { values++ })
	return values / takenValues, err
}

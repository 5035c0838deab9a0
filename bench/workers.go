package main

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"
)

const (
	deadlinesKey = "deadlines"
	workerBatch  = 1000
)

// respRows are the rows of the lateness suite for zdelay and Redis.
func (b *testbed) respRows() []latenessRow {
	newStore := func(p program, fill func(*client, int) error, add func(string, time.Time) []string) *store {
		return &store{
			start:    func(ctx context.Context) (*server, error) { return b.startServer(ctx, p, noPersistence()) },
			fill:     fill,
			schedule: func(c *client, n int) ([]time.Time, error) { return scheduleAhead(c, n, add) },
		}
	}
	zdelay, redis := b.programs[0], b.programs[1]
	fillQueue := func(c *client, n int) error { return loadPending(c, nativeQueue{}, n) }
	polled := newStore(redis, fillDeadlines, addDeadline)
	return []latenessRow{
		{"zdelay, DQ.TAKE BLOCK", newStore(zdelay, fillQueue, nativeQueue{}.addAt), takeBlocking},
		{"zdelay, BZPOPDUE", newStore(zdelay, fillDeadlines, addDeadline), popBlocking},
		{"Redis, polled every 10 ms", polled, pollEvery(10 * time.Millisecond)},
		{"Redis, polled every 100 ms", polled, pollEvery(100 * time.Millisecond)},
	}
}

func addDeadline(id string, due time.Time) []string {
	return []string{"ZADD", deadlinesKey, unixMillis(due), id}
}

func fillDeadlines(c *client, n int) error {
	first := time.Now().Add(distant).UnixMilli()
	for start := 0; start < n; start += workerBatch {
		args := []string{"ZADD", deadlinesKey}
		count := min(workerBatch, n-start)
		for i := start; i < start+count; i++ {
			args = append(args, strconv.FormatInt(first+int64(i), 10), pendingID(i))
		}
		if err := c.load(1, strconv.Itoa(count), func(int) []string { return args }); err != nil {
			return err
		}
	}
	return nil
}

// scheduleAhead adds every job before the first is due, so that only its own timer wakes the server.
func scheduleAhead(c *client, n int, add func(id string, due time.Time) []string) ([]time.Time, error) {
	first := wholeMillisecondIn(200*time.Millisecond + time.Duration(n)*20*time.Microsecond)
	due := make([]time.Time, n)
	err := c.load(n, "1", func(i int) []string {
		due[i] = first.Add(time.Duration(i) * time.Millisecond)
		return add(strconv.Itoa(i), due[i])
	})
	if err == nil && time.Now().After(first) {
		err = errors.New("the first job came due before the last was added; the machine is too busy")
	}
	return due, err
}

func takeBlocking(c *client, got func([]string) bool) error {
	var q nativeQueue
	take := append(q.takeMany(workerBatch, distant), "BLOCK", "1000")
	for more := true; more; {
		reply, err := c.list(take...)
		if err != nil {
			return err
		}
		leases, err := q.leases(reply)
		if err != nil {
			return err
		}
		ids := make([]string, len(leases))
		for i, l := range leases {
			ids[i] = l.id
		}
		more = got(ids)
		if err := acknowledge(c, q, leases); err != nil {
			return err
		}
	}
	return nil
}

func popBlocking(c *client, got func([]string) bool) error {
	for {
		reply, err := c.list("BZPOPDUE", "1", "1", deadlinesKey, "MS", "COUNT", strconv.Itoa(workerBatch))
		if err != nil {
			return err
		}
		var ids []string
		for entry := range slices.Chunk(reply[min(1, len(reply)):], 2) { // after the key
			ids = append(ids, entry[0])
		}
		if !got(ids) {
			return nil
		}
	}
}

func pollEvery(interval time.Duration) worker {
	return func(c *client, got func([]string) bool) error {
		sha, err := c.do("SCRIPT", "LOAD", luaPopDue)
		if err != nil {
			return err
		}
		for ticks := time.Tick(interval); ; <-ticks {
			ids, err := c.list("EVALSHA", sha, "1", deadlinesKey, strconv.Itoa(workerBatch))
			if err != nil || !got(ids) {
				return err
			}
		}
	}
}

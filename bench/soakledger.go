package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"
)

const tallySlots = 1000

// A tally increments a fixed number of counters in turn. It stays small, yet
// a write that is lost or repeated at any time shows in it at the end.
type tally struct {
	key                string
	increment          func(key, slot string) []string
	read               []string // answers with slots and their counts
	sent, acknowledged int
}

func newTallies() []*tally {
	const script = `return redis.call('HINCRBY', KEYS[1], ARGV[1], 1)`
	return []*tally{{
		key:       "tally:zset",
		increment: func(key, slot string) []string { return []string{"ZINCRBY", key, "1", slot} },
		read:      []string{"ZRANGE", "tally:zset", "0", "-1", "WITHSCORES"},
	}, {
		key:       "tally:script",
		increment: func(key, slot string) []string { return []string{"EVAL", script, "1", key, slot} },
		read:      []string{"HGETALL", "tally:script"},
	}}
}

// count sends one increment at a time and often, so that the kill comes close behind an acknowledgement.
func (t *tally) count(ctx context.Context, c *client) error {
	return every(ctx, soakTick/soakBatch, func(n int) error {
		t.sent++
		err := c.load(1, strconv.Itoa(n/tallySlots+1), func(int) []string {
			return t.increment(t.key, strconv.Itoa(n%tallySlots))
		})
		if err == nil {
			t.acknowledged++
		}
		return err
	})
}

func (t *tally) check(c *client) error {
	reply, err := c.list(t.read...)
	if err != nil {
		return err
	}
	return t.compare(reply)
}

// compare requires the slots and counts to be those of the acknowledged increments, with or without one in flight.
func (t *tally) compare(reply []string) error {
	counts := map[string]string{}
	for pair := range slices.Chunk(reply, 2) {
		counts[pair[0]] = pair[len(pair)-1]
	}
	for slot := range tallySlots {
		after := func(increments int) int { return (increments - slot + tallySlots - 1) / tallySlots }
		got := 0
		if text, ok := counts[strconv.Itoa(slot)]; ok {
			var err error
			if got, err = strconv.Atoi(text); err != nil {
				return fmt.Errorf("counter %d: %w", slot, err)
			}
		}
		if got < after(t.acknowledged) || got > after(t.sent) {
			return fmt.Errorf("counter %d is %d after %d acknowledged increments of it", slot, got, after(t.acknowledged))
		}
	}
	return nil
}

// A jobState is what the clients know of a job that may be in the queue.
type jobState int

const (
	jobAdding jobState = iota // DQ.ADD is in flight
	jobStored
	jobEnding // DQ.ACK is in flight
)

// A jobLedger runs a queue, and knows which jobs it must hold.
type jobLedger struct {
	mu    sync.Mutex
	open  map[string]jobState
	added int
}

func newJobLedger() *jobLedger { return &jobLedger{open: map[string]jobState{}} }

func (l *jobLedger) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *jobLedger) produce(ctx context.Context, c *client) error {
	return every(ctx, soakTick/soakBatch, func(n int) error {
		id := strconv.Itoa(n)
		l.update(func() { l.open[id] = jobAdding })
		delay := time.Duration(n%2000) * time.Millisecond
		if err := c.load(1, "1", func(int) []string { return nativeQueue{}.add(id, delay) }); err != nil {
			return err
		}
		l.update(func() {
			l.added++
			// The worker may have been quicker than the reply.
			if state, ok := l.open[id]; ok && state == jobAdding {
				l.open[id] = jobStored
			}
		})
		return nil
	})
}

// work fails one job in twenty, lets the lease of another run out, and acknowledges the rest.
func (l *jobLedger) work(_ context.Context, c *client) error {
	var q nativeQueue
	take := append(q.takeMany(loadBatch, time.Second), "BLOCK", "1000")
	for random := rand.New(rand.NewPCG(2, 0)); ; {
		reply, err := c.list(take...)
		if err != nil {
			return err
		}
		leases, err := q.leases(reply)
		if err != nil {
			return err
		}
		var done []lease
		var failures [][]string
		for _, job := range leases {
			switch fate := random.IntN(20); {
			case fate == 0:
				failures = append(failures, []string{"DQ.FAIL", queueKey, job.id, job.token, "DELAY", "100", "REASON", payload})
			case fate > 1:
				done = append(done, job)
			}
		}
		if err := c.send(failures...); err != nil {
			return err
		}
		if err := l.end(c, done); err != nil {
			return err
		}
	}
}

func (l *jobLedger) end(c *client, done []lease) error {
	l.update(func() {
		for _, job := range done {
			l.open[job.id] = jobEnding
		}
	})
	if err := acknowledge(c, nativeQueue{}, done); err != nil {
		return err
	}
	l.update(func() {
		for _, job := range done {
			delete(l.open, job.id)
		}
	})
	return nil
}

// check requires the queue to hold every stored job, and none that has ended.
func (l *jobLedger) check(c *client) error {
	want := int64(soakPending)
	for id, state := range l.open {
		job, err := c.list("DQ.GET", queueKey, id)
		if err != nil {
			return err
		}
		if slices.Contains(job, payload) {
			want++
		} else if state == jobStored {
			return fmt.Errorf("job %s was added and never ended, but DQ.GET answers %q", id, job)
		}
	}
	// One reply, since a lease may end between two.
	stats, err := c.list("DQ.STATS", queueKey)
	if err != nil {
		return err
	}
	var held int64
	for pair := range slices.Chunk(stats, 2) {
		if len(pair) == 2 && slices.Contains([]string{"scheduled", "leased", "dead"}, pair[0]) {
			n, err := strconv.ParseInt(pair[1], 10, 64)
			if err != nil {
				return fmt.Errorf("DQ.STATS: %w", err)
			}
			held += n
		}
	}
	if held != want {
		return fmt.Errorf("the queue holds %d jobs, want %d", held, want)
	}
	return nil
}

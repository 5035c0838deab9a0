package command

import (
	"bytes"

	"github.com/zdelay/zdelay/internal/glob"
	"github.com/zdelay/zdelay/internal/jobqueue"
)

// These keep a look at the queues from stalling the server.
const (
	maxQueuesListed   = 1000
	maxQueuesExamined = 10_000
)

func dqQueues(c *Call) error {
	o := c.options(c.Args[1:])
	count, match := int64(defaultListCount), []byte("*")
	for o.next() {
		switch {
		case o.is("match"):
			match = o.text()
		case o.is("count"):
			if count = o.integer(1); count > maxQueuesListed {
				o.refuse("must be at most %d", maxQueuesListed)
			}
		default:
			o.unknown()
		}
	}
	if o.err != nil {
		return o.err
	}
	pattern, err := ParsePattern(match)
	if err != nil {
		return err
	}
	names, total := c.matchQueues(pattern, literalPrefix(match), int(count))

	c.Keyspace.SetReading(false) // these are not a client's lookups
	c.Reply.Map(2)
	c.intField("total", int64(total))
	c.Reply.BulkString("queues")
	c.Reply.Array(len(names))
	for _, name := range names {
		c.queueOverview(name)
	}
	return nil
}

// literalPrefix returns the bytes that every match of pattern starts with.
func literalPrefix(pattern []byte) (prefix []byte) {
	for {
		at := bytes.IndexAny(pattern, `*?[\`)
		if at < 0 {
			return append(prefix, pattern...)
		}
		prefix = append(prefix, pattern[:at]...)
		if pattern[at] != '\\' || at+1 == len(pattern) {
			return prefix
		}
		prefix, pattern = append(prefix, pattern[at+1]), pattern[at+2:]
	}
}

func (c *Call) matchQueues(pattern *glob.Pattern, prefix []byte, count int) (names [][]byte, total int) {
	for name := range c.DB.QueueNames(prefix, maxQueuesExamined) {
		if !bytes.HasPrefix(name, prefix) {
			break
		}
		if pattern.Match(name) && c.MayRead(name) {
			if total++; total <= count {
				names = append(names, bytes.Clone(name))
			}
		}
	}
	return names, total
}

func (c *Call) queueOverview(name []byte) {
	q, _ := c.DB.Queue(name) // a key that has since taken another type reads as empty
	activity := c.DB.QueueActivity(name)
	c.Reply.Map(12)
	c.Reply.BulkString("queue")
	c.Reply.Bulk(name)
	c.queueStats(q.Stats())
	c.intField("added", activity.Added)
	c.intField("taken", activity.Taken)
	c.intField("acked", activity.Acked)
	c.intField("failed", activity.Failed)
	c.intField("lateness-us", activity.Lateness.Sum)
	c.intField("lateness-count", activity.Lateness.Count)
}

// queueStats writes five fields.
func (c *Call) queueStats(stats jobqueue.Stats) {
	c.intField("scheduled", int64(stats.Scheduled))
	c.intField("due", int64(stats.Due))
	c.intField("leased", int64(stats.Leased))
	c.intField("dead", int64(stats.Dead))
	c.optionalIntField("next-due", stats.NextDue, stats.NextDue != jobqueue.Never)
}

func dqDueCount(c *Call) error {
	o := c.options(c.Args[2:])
	times := make([]int64, len(c.Args[2:]))
	for i := range times {
		times[i] = o.named("time").instant()
	}
	if o.err != nil {
		return o.err
	}
	q, err := c.DB.Queue(c.Args[1])
	if err != nil {
		return err
	}
	q.Sweep(sweepLimit)
	c.Reply.Array(len(times))
	for _, at := range times {
		c.Reply.Int(int64(q.DueBy(at)))
	}
	return nil
}

package command

import (
	"math"

	"github.com/zdelay/zdelay/internal/jobqueue"
)

func (c *Call) intField(name string, n int64) {
	c.Reply.BulkString(name)
	c.Reply.Int(n)
}

func (c *Call) optionalIntField(name string, n int64, present bool) {
	if present {
		c.intField(name, n)
		return
	}
	c.Reply.BulkString(name)
	c.Reply.Null()
}

func (c *Call) job(j *jobqueue.Job) {
	c.Reply.Map(8)
	writeField(c.Reply, "id", j.ID)
	writeField(c.Reply, "payload", j.Payload)
	writeField(c.Reply, "state", j.State.String())
	c.intField("due", j.Due)
	c.intField("attempt", j.Attempt)
	c.intField("attempts", j.Attempts)
	c.optionalIntField("lease-until", j.Until, j.State == jobqueue.Leased)
	if c.Reply.BulkString("reason"); j.Reason == nil {
		c.Reply.Null()
	} else {
		c.Reply.BulkString(*j.Reason)
	}
}

func dqGet(c *Call) error {
	j, err := c.findJob()
	if err != nil {
		return err
	}
	if j.Job == nil {
		return c.Null()
	}
	c.job(j.Job)
	return nil
}

func parseState(arg []byte) (jobqueue.State, error) {
	for _, state := range [...]jobqueue.State{jobqueue.Scheduled, jobqueue.Leased, jobqueue.Dead} {
		if Is(arg, state.String()) {
			return state, nil
		}
	}
	return 0, Errorf("ERR the state must be SCHEDULED, LEASED or DEAD, not '%s'", Quoted(arg, quotedLimit))
}

func dqList(c *Call) error {
	state, err := parseState(c.Args[2])
	if err != nil {
		return err
	}
	const all = -1 // as in the LIMIT of ZRANGE
	offset, count := int64(0), int64(defaultListCount)
	o := c.options(c.Args[3:])
	for o.next() {
		if o.is("limit") {
			offset, count = o.integer(0), o.integer(all)
		} else {
			o.unknown()
		}
	}
	if o.err != nil {
		return o.err
	}
	q, err := c.DB.Queue(c.Args[1])
	if err != nil {
		return err
	}

	q.Sweep(sweepLimit)
	start, listed := c.Reply.Len(), 0
	for job := range q.List(state, atMost(offset, math.MaxInt)) {
		if int64(listed) == count {
			break
		}
		c.job(job)
		listed++
	}
	c.Reply.InsertArray(start, listed)
	return nil
}

func dqStats(c *Call) error {
	q, err := c.DB.Queue(c.Args[1])
	if err != nil {
		return err
	}
	q.Sweep(sweepLimit)
	stats := q.Stats()
	c.Reply.Map(5)
	c.intField("scheduled", int64(stats.Scheduled))
	c.intField("due", int64(stats.Due))
	c.intField("leased", int64(stats.Leased))
	c.intField("dead", int64(stats.Dead))
	c.optionalIntField("next-due", stats.NextDue, stats.NextDue != jobqueue.Never)
	return nil
}

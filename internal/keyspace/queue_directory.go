package keyspace

import (
	"iter"

	"github.com/zdelay/zdelay/internal/histogram"
	"github.com/zdelay/zdelay/zset"
)

// QueueActivity counts what has been done with jobs. It is not stored.
type QueueActivity struct {
	Added, Taken, Acked, Failed int64
	// Lateness runs from a job's due time to its first attempt.
	Lateness histogram.Histogram
}

const (
	// maxTrackedQueues bounds the names in one database that have counters.
	maxTrackedQueues = 1000
	// maxIdleNameBytes bounds a name that outlasts its key, since maxmemory does not count it.
	maxIdleNameBytes = 1024
)

// A queueDirectory lists a table's queues in order, so that they can be shown
// without a scan of all keys. A queue that keeps up is often empty, and so has no
// key: its name and counters stay until another needs their place.
type queueDirectory struct {
	names   zset.Set
	tracked map[string]*trackedQueue
	idle    int // of those, how many have no key
}

type trackedQueue struct {
	QueueActivity
	idle bool
}

// enter follows a value's arrival at key.
func (d *queueDirectory) enter(key string, v value) {
	q, ok := v.(*queueValue)
	if !ok {
		return
	}
	if q.tracked = d.tracked[key]; q.tracked != nil {
		q.tracked.idle = false
		d.idle--
		return
	}
	d.names.Add([]byte(key), 0, 0, zset.DefaultLimits())
	if len(d.tracked) == maxTrackedQueues && d.idle > 0 {
		d.forgetOneIdle()
	}
	if d.tracked == nil {
		d.tracked = make(map[string]*trackedQueue)
	}
	if len(d.tracked) < maxTrackedQueues {
		q.tracked = new(trackedQueue)
		d.tracked[key] = q.tracked
	}
}

// leave precedes a value's leaving key.
func (d *queueDirectory) leave(key string, v value) {
	switch q, ok := v.(*queueValue); {
	case !ok:
	case q.tracked == nil || len(key) > maxIdleNameBytes:
		delete(d.tracked, key)
		d.names.Remove([]byte(key))
	default:
		q.tracked.idle = true
		d.idle++
	}
}

func (d *queueDirectory) forgetOneIdle() {
	for name, t := range d.tracked {
		if t.idle {
			delete(d.tracked, name)
			d.names.Remove([]byte(name))
			d.idle--
			return
		}
	}
}

// QueueNames returns, in order, at most limit names of queues that exist or
// lately did, from the given one on.
func (db *DB) QueueNames(from []byte, limit int) iter.Seq[[]byte] {
	names := &db.queues.names
	start := names.CountBelowMember(from, false)
	return func(yield func([]byte) bool) {
		for name := range names.Ascend(start, min(start+limit, names.Len())) {
			if !yield(name) {
				return
			}
		}
	}
}

// HasQueues reports whether QueueNames has any.
func (db *DB) HasQueues() bool { return db.queues.names.Len() > 0 }

// QueueActivity returns the counters of a queue, which are zero if it has none.
func (db *DB) QueueActivity(name []byte) QueueActivity {
	if t := db.queues.tracked[string(name)]; t != nil {
		return t.QueueActivity
	}
	return QueueActivity{}
}

// Count applies note to the counters of the queue, and to those of all queues.
func (q *Queue) Count(note func(*QueueActivity)) {
	note(&q.db.ks.Stats.Queues)
	if t := q.value.tracked; t != nil {
		note(&t.QueueActivity)
	}
}

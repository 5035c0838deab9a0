package engine

import (
	"bytes"

	"github.com/zdelay/zdelay/internal/keyspace"
	"github.com/zdelay/zdelay/zset"
)

// Prefetch warms the cache for the first of the requests that have yet to run,
// and returns how many it has dealt with. It guesses that they are all for c's
// database, and has no effect that a client could see.
func (e *Engine) Prefetch(c *Client, requests []Request) (seen int) {
	requests = requests[:min(len(requests), prefetchWindow)]
	if len(requests) > 1 {
		e.prefetchMembers(c.db, requests)
	}
	return len(requests)
}

// prefetchMembers is for the requests about members of one large sorted set.
func (e *Engine) prefetchMembers(db *keyspace.DB, requests []Request) {
	var key []byte
	hints := e.hints[:0]
	for i := range requests {
		r := &requests[i]
		if r.spec == nil || r.spec.Hint == nil {
			continue
		}
		if len(hints) == 0 {
			if key = r.Args[1]; !db.WorthPrefetching(key) {
				return
			}
		}
		if bytes.Equal(key, r.Args[1]) {
			hints = append(hints, r.spec.Hint(r.Args))
		}
	}
	if len(hints) > 1 {
		db.Prefetch(key, hints)
	}
	clear(hints)
}

// prefetchWindow is the most commands that Prefetch looks at.
const prefetchWindow = 32

type hintBuffer = [prefetchWindow]zset.Hint

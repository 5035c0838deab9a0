package engine

import (
	"bytes"

	"github.com/zdelay/zdelay/zset"
)

// Prefetch warms the cache for the commands that a client has sent but that have
// yet to run. It takes them from upcoming for as long as they are about members
// of one large sorted set, and has no effect that a client could see.
func (e *Engine) Prefetch(c *Client, upcoming func() (args [][]byte)) {
	var (
		key   []byte
		hints = e.hints[:0]
		spec  = c.last
	)
	for len(hints) < cap(hints) {
		args := upcoming()
		if len(args) < 2 {
			break
		}
		if spec == nil || !spec.Matches(args) {
			spec = e.table.Find(args[0])
		}
		if spec == nil || spec.Hint == nil || !spec.Accepts(len(args)) {
			break
		}
		if len(hints) == 0 && c.db.WorthPrefetching(args[1]) {
			key = args[1]
		} else if len(hints) == 0 || !bytes.Equal(key, args[1]) {
			break
		}
		hints = append(hints, spec.Hint(args))
	}
	if len(hints) > 1 {
		c.db.Prefetch(key, hints)
	}
	clear(hints)
}

// PrefetchWindow is the most commands that Prefetch looks at.
const PrefetchWindow = 32

type hintBuffer = [PrefetchWindow]zset.Hint

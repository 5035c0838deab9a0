package delayq_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/redcon"

	"github.com/zdelay/zdelay/delayq"
)

// sentinel starts one whose master is the server behind the proxy of what leader returns, which may be nil.
func (f *fixture) sentinel(leader func() *fixture) (addr string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	f.Cleanup(func() { listener.Close() })
	answer := func(conn redcon.Conn, cmd redcon.Command) {
		if !strings.EqualFold(string(cmd.Args[0]), "SENTINEL") {
			conn.WriteError("ERR unknown command")
		} else if !strings.EqualFold(string(cmd.Args[1]), "get-master-addr-by-name") {
			conn.WriteArray(0)
		} else if master := leader(); master == nil {
			conn.WriteNull()
		} else {
			host, port, _ := net.SplitHostPort(master.client.Options().Addr)
			conn.WriteAny([]string{host, port})
		}
	}
	go func() { _ = redcon.Serve(listener, answer, nil, nil) }()
	return listener.Addr().String()
}

func (f *fixture) failoverClient(timeout time.Duration, sentinels ...string) *redis.Client {
	client := redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: "main", SentinelAddrs: sentinels,
		ReadTimeout: timeout, DialTimeout: timeout, DialerRetries: 1, MaxRetries: -1,
	})
	f.Cleanup(func() { client.Close() })
	return client
}

func (f *fixture) enqueueThrough(client *redis.Client, id string, opts ...delayq.Option) {
	f.Helper()
	_, err := delayq.Enqueue(f.Context(), client, "q", nil, append(opts, delayq.ID(id))...)
	f.must(err)
}

func TestWorkerFollowsFailover(t *testing.T) {
	old, next := newFixture(t, 3), newFixture(t, 3)
	var leader atomic.Pointer[fixture]
	leader.Store(old)
	old.inject(fault{command: "DQ.TAKE", replied: func() bool { leader.Store(next); return false }})
	old.enqueue("q", "before")
	next.enqueue("q", "after")
	client := old.failoverClient(time.Minute, old.sentinel(leader.Load))

	jobs := make(chan delayq.Job, 1)
	stop, wait := next.start(delayq.Worker{Client: client, Handler: report(jobs)})
	if job := <-jobs; job.ID != "after" {
		t.Errorf("got job %s from the old leader", job.ID)
	}
	stop()
	wait()
	next.wantJob("after", nil)
}

func TestElectionsAreOutlasted(t *testing.T) {
	f := newFixture(t, 3)
	var nulls atomic.Int64
	elect := func() { nulls.Store(5) }
	client := f.failoverClient(time.Minute, f.sentinel(func() *fixture {
		if nulls.Add(-1) >= 0 {
			return nil
		}
		return f
	}))
	elect()
	f.enqueueThrough(client, "a", delayq.Replace()) // which is resent only if it cannot have run

	f.inject(fault{command: "DQ.ACK", refusal: "READONLY replica"}) // so that the client dials again
	handled := make(chan struct{})
	elect()
	stop, wait := f.start(delayq.Worker{Client: client, Handler: func(context.Context, delayq.Job) error {
		elect()
		close(handled)
		return nil
	}})
	<-handled
	stop()
	wait()
	f.wantJob("a", nil)
}

func TestEnqueueLeavesACutOffLeader(t *testing.T) {
	old, next := newFixture(t, 3), newFixture(t, 3)
	var leader atomic.Pointer[fixture]
	leader.Store(old)
	client := old.failoverClient(time.Minute, old.sentinel(leader.Load))
	old.enqueueThrough(client, "before")

	old.inject(slices.Repeat([]fault{{command: "DQ.ADD", refusal: "CLUSTERDOWN no leader"}}, 100)...)
	leader.Store(next)
	old.enqueueThrough(client, "after")
	next.wantJob("after", map[string]any{"state": "scheduled"})
}

func TestEnqueueLeavesAFrozenLeaderThatIsItsSentinel(t *testing.T) {
	old, next := newFixture(t, 3), newFixture(t, 3)
	var frozen atomic.Bool
	hang := func() bool { <-t.Context().Done(); return false }
	// As by default, a dial has no more time than a read.
	client := old.failoverClient(200*time.Millisecond,
		old.sentinel(func() *fixture {
			if frozen.Load() {
				hang()
			}
			return old
		}),
		next.sentinel(func() *fixture {
			if frozen.Load() {
				return next
			}
			return nil
		}))
	old.enqueueThrough(client, "before")

	old.inject(fault{command: "DQ.ADD", replied: hang})
	frozen.Store(true)
	old.enqueueThrough(client, "after")
	next.wantJob("after", map[string]any{"state": "scheduled"})
}

// closedOnce fails its first command as go-redis does when a failover closes a connection during its handshake.
type closedOnce struct {
	redis.UniversalClient
	failed bool
}

func (c *closedOnce) Process(ctx context.Context, cmd redis.Cmder) error {
	if !c.failed {
		c.failed = true
		return redis.ErrClosed
	}
	return c.UniversalClient.Process(ctx, cmd)
}

func TestAClosedConnectionIsNotAClosedClient(t *testing.T) {
	f := newFixture(t, 3)
	_, err := delayq.Enqueue(t.Context(), &closedOnce{UniversalClient: f.client}, "q", nil, delayq.ID("a"))
	f.must(err)
	f.wantJob("a", map[string]any{"state": "scheduled"})

	f.must(f.client.Close())
	if _, err := delayq.Enqueue(t.Context(), f.client, "q", nil); !errors.Is(err, redis.ErrClosed) {
		t.Errorf("with a closed client, got %v", err)
	}
}

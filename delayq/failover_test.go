package delayq_test

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/redcon"

	"github.com/zdelay/zdelay/delayq"
)

// serveSentinel answers as a sentinel whose master is the server behind leader's proxy.
func serveSentinel(listener net.Listener, leader *atomic.Pointer[fixture]) {
	_ = redcon.Serve(listener, func(conn redcon.Conn, cmd redcon.Command) {
		switch {
		case !strings.EqualFold(string(cmd.Args[0]), "SENTINEL"):
			conn.WriteError("ERR unknown command")
		case strings.EqualFold(string(cmd.Args[1]), "get-master-addr-by-name"):
			host, port, _ := net.SplitHostPort(leader.Load().client.Options().Addr)
			conn.WriteAny([]string{host, port})
		default:
			conn.WriteArray(0)
		}
	}, nil, nil)
}

func TestWorkerFollowsFailover(t *testing.T) {
	old, next := newFixture(t, 3), newFixture(t, 3)
	var leader atomic.Pointer[fixture]
	leader.Store(old)
	old.inject(fault{command: "DQ.TAKE", replied: func() bool { leader.Store(next); return false }})
	old.enqueue("q", "before")
	next.enqueue("q", "after")

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	old.must(err)
	t.Cleanup(func() { listener.Close() })
	go serveSentinel(listener, &leader)
	client := redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: "main", SentinelAddrs: []string{listener.Addr().String()},
	})
	t.Cleanup(func() { client.Close() })

	jobs := make(chan delayq.Job, 1)
	stop, wait := next.start(delayq.Worker{Client: client, Handler: report(jobs)})
	if job := <-jobs; job.ID != "after" {
		t.Errorf("got job %s from the old leader", job.ID)
	}
	stop()
	wait()
	next.wantJob("after", nil)
}

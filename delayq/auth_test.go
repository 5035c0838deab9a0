package delayq_test

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/zdelay/zdelay/delayq"
)

func TestWithAPassword(t *testing.T) {
	for _, login := range []redis.Options{{Password: "secret"}, {Username: "worker", Password: "pw"}} {
		f := newFixture(t, 3)
		f.must(f.direct.Do(f.Context(), "ACL", "SETUSER", "worker", "on", ">pw", "~q", "+@dq", "+client|id", "+client|unblock").Err())
		f.must(f.direct.ConfigSet(f.Context(), "requirepass", "secret").Err())
		login.Addr = f.direct.Options().Addr
		f.client = redis.NewClient(&login)
		f.Cleanup(func() { f.client.Close() })

		jobs := make(chan delayq.Job, 1)
		stop, wait := f.start(delayq.Worker{Handler: report(jobs)})
		f.enqueue("q", "id")
		<-jobs
		stop()
		wait()
		if left := f.direct.Do(f.Context(), "DQ.CANCEL", "q", "id").Val(); left != int64(0) {
			t.Errorf("as %q, the job was not acknowledged", login.Username)
		}

		stranger := redis.NewClient(&redis.Options{Addr: login.Addr})
		f.Cleanup(func() { stranger.Close() })
		w := delayq.Worker{Client: stranger, Queues: []string{"q"}, Handler: report(jobs)}
		if err := w.Run(f.Context()); err == nil || !strings.Contains(err.Error(), "NOAUTH") {
			t.Errorf("without a password, Run returned %v", err)
		}
	}
}

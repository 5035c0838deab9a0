package delayq_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/zdelay/zdelay/delayq"
)

// report returns a handler that passes its jobs on, and succeeds.
func report(jobs chan<- delayq.Job) func(context.Context, delayq.Job) error {
	return func(_ context.Context, job delayq.Job) error {
		jobs <- job
		return nil
	}
}

func TestPriorityAndDueTime(t *testing.T) {
	for _, protocol := range []int{2, 3} {
		f := newFixture(t, protocol)
		f.enqueue("urgent", "later", delayq.Delay(time.Hour))
		f.enqueue("q", "second")
		f.enqueue("urgent", "first")
		jobs := make(chan delayq.Job, 3)
		f.start(delayq.Worker{Queues: []string{"urgent", "q"}, Handler: report(jobs)})
		for _, id := range []string{"first", "second", "later"} {
			if id == "later" {
				f.clock.Advance(time.Hour)
			}
			if job := <-jobs; job.ID != id || string(job.Payload) != "\x00"+id || job.Attempt != 1 || !job.Due.Equal(f.clock.Now()) {
				t.Errorf("RESP%d: got %+v, want %s", protocol, job, id)
			}
		}
	}
}

func TestOutcomes(t *testing.T) {
	f := newFixture(t, 3)
	now, bad := f.clock.Now().UnixMilli(), errors.New("bad")
	cases := map[string]struct {
		handle func() error
		want   map[string]any
	}{
		"done":  {func() error { return delayq.Final(nil) }, nil},
		"error": {func() error { return bad }, map[string]any{"reason": "bad", "due": now + 5000}},
		"final": {func() error { return fmt.Errorf("so %w", delayq.Final(bad)) }, map[string]any{"state": "dead"}},
		"retry": {func() error { return delayq.RetryAfter(bad, 1) }, map[string]any{"due": now + 1}},
		"panic": {func() error { panic("boom") }, map[string]any{"reason": "panic: boom"}},
		"exit":  {func() error { runtime.Goexit(); return nil }, map[string]any{"state": "scheduled"}},
	}
	for id := range cases {
		f.enqueue("q", id, delayq.Backoff(5*time.Second, 5*time.Second))
	}
	begun := make(chan struct{})
	stop, wait := f.start(delayq.Worker{Concurrency: 3, Handler: func(_ context.Context, job delayq.Job) error {
		begun <- struct{}{}
		return cases[job.ID].handle()
	}})
	for range cases {
		<-begun
	}
	stop()
	wait()
	for id, c := range cases {
		f.wantJob(id, c.want)
	}
}

func TestLostLeaseCancelsHandler(t *testing.T) {
	for _, command := range [][]any{{"DQ.CANCEL", "q", "a"}, {"DQ.RESCHEDULE", "q", "a", "DELAY", 1000}} {
		f := newFixture(t, 3)
		f.enqueue("q", "a")
		cause := make(chan error, 1)
		f.start(delayq.Worker{Concurrency: 2, Lease: 30 * time.Millisecond, Handler: func(ctx context.Context, _ delayq.Job) error {
			f.direct.Do(ctx, command...)
			<-ctx.Done()
			cause <- context.Cause(ctx)
			return nil
		}})
		if err := <-cause; !errors.Is(err, delayq.ErrLeaseLost) {
			t.Errorf("%v: the cause is %v", command, err)
		}
	}
}

func TestStopLetsHandlerFinish(t *testing.T) {
	f := newFixture(t, 3)
	f.enqueue("q", "a")
	f.enqueue("q", "b")
	begun, extended := make(chan struct{}), make(chan struct{})
	stop, wait := f.start(delayq.Worker{Lease: 30 * time.Millisecond, Handler: func(ctx context.Context, _ delayq.Job) error {
		close(begun)
		<-extended
		return ctx.Err()
	}})
	<-begun
	f.wantJob("b", map[string]any{"state": "scheduled"}) // there is no slot for it
	stop()
	f.clock.Advance(20 * time.Millisecond)
	f.inject(fault{command: "DQ.EXTEND", replied: func() bool {
		f.wantJob("a", map[string]any{"lease-until": f.clock.Now().UnixMilli() + 30})
		close(extended)
		return true
	}})
	wait()
	f.wantJob("a", nil)
}

func TestStopInterruptsTake(t *testing.T) {
	f := newFixture(t, 3)
	sent, answered := make(chan struct{}), make(chan struct{})
	f.inject(fault{command: "DQ.TAKE", sent: func() { close(sent) }, replied: func() bool { close(answered); return true }})
	stop, wait := f.start(delayq.Worker{Handler: report(nil)})
	<-sent
	stop()
	wait()
	select {
	case <-answered: // not by its timeout, since the clock stands still
	default:
		t.Error("Run did not wait for the take's reply")
	}
}

func TestStopReleasesJobInFlight(t *testing.T) {
	f := newFixture(t, 3)
	f.enqueue("q", "a")
	stops := make(chan func(), 1)
	f.inject(fault{command: "DQ.TAKE", replied: func() bool { (<-stops)(); return true }})
	stop, wait := f.start(delayq.Worker{Handler: report(make(chan delayq.Job, 1))})
	stops <- stop
	wait()
	f.wantJob("a", map[string]any{"state": "scheduled", "attempt": int64(0)})
}

func TestTransientFaultsAreOutlasted(t *testing.T) {
	f := newFixture(t, 3)
	f.enqueue("q", "a")
	f.inject(
		fault{command: "DQ.TAKE", refusal: "READONLY replica"},
		fault{command: "DQ.TAKE", refusal: "BUSY script"},
		fault{command: "DQ.TAKE", replied: func() bool { f.clock.Advance(time.Minute); return false }},
		fault{command: "DQ.ACK", refusal: "MISCONF disk"},
		fault{command: "DQ.ACK", refusal: "CLUSTERDOWN no leader"},
		fault{command: "DQ.ACK", replied: lose},
	)
	resent := make(chan struct{})
	f.inject(fault{command: "DQ.ACK", sent: func() { close(resent) }})
	jobs := make(chan delayq.Job, 1)
	f.start(delayq.Worker{Handler: report(jobs)})
	if job := <-jobs; job.Attempt != 2 {
		t.Errorf("got attempt %d after a lost take, want 2", job.Attempt)
	}
	<-resent
	f.wantJob("a", nil)
}

func TestOtherKindOfClient(t *testing.T) {
	f := newFixture(t, 3)
	f.enqueue("q", "a")
	jobs := make(chan delayq.Job)
	stop, wait := f.start(delayq.Worker{
		Client: struct{ redis.UniversalClient }{f.client},
		Handler: func(ctx context.Context, job delayq.Job) error {
			jobs <- job
			return report(jobs)(ctx, job)
		},
	})
	<-jobs
	stop()
	<-jobs
	wait()
	f.wantJob("a", nil)
}

func TestPermanentErrorsEndRun(t *testing.T) {
	f := newFixture(t, 3)
	f.must(f.direct.Set(t.Context(), "text", "x", 0).Err())
	f.enqueue("q", "a")
	f.inject(fault{command: "DQ.ACK", refusal: "NOAUTH Authentication required."})
	for want, queues := range map[string][]string{"WRONGTYPE": {"text"}, "NOAUTH": {"q"}, "Queues is empty": nil} {
		w := delayq.Worker{Client: f.client, Queues: queues, Handler: report(make(chan delayq.Job, 1))}
		if err := w.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

package clients

import (
	"context"
	"errors"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/hibiken/asynq"
)

func TestAsynq(t *testing.T) {
	t.Parallel()
	connection := asynq.RedisClientOpt{Addr: startServer(t), ReadTimeout: patience}
	client, inspector := asynq.NewClient(connection), asynq.NewInspector(connection)
	defer client.Close()
	defer inspector.Close()
	enqueue := func(name string, options ...asynq.Option) error {
		options = append(options, asynq.MaxRetry(1), asynq.Retention(time.Hour))
		_, err := client.Enqueue(asynq.NewTask(name, nil), options...)
		return err
	}
	check(t, enqueue("delayed", asynq.ProcessIn(time.Second), asynq.Unique(time.Hour)))
	if err := enqueue("delayed", asynq.Unique(time.Hour)); !errors.Is(err, asynq.ErrDuplicateTask) {
		t.Fatalf("a second unique task: %v", err)
	}
	check(t, enqueue("flaky"))
	check(t, enqueue("doomed"))
	check(t, enqueue("cancelled", asynq.ProcessIn(time.Second), asynq.TaskID("c")))
	check(t, inspector.DeleteTask("default", "c"))

	var mu sync.Mutex
	runs := map[string]int{}
	worker := asynq.NewServer(connection, asynq.Config{
		Concurrency: 2, LogLevel: asynq.ErrorLevel,
		TaskCheckInterval: 20 * time.Millisecond, DelayedTaskCheckInterval: 20 * time.Millisecond,
		RetryDelayFunc: func(int, error, *asynq.Task) time.Duration { return 0 },
	})
	check(t, worker.Start(asynq.HandlerFunc(func(_ context.Context, task *asynq.Task) error {
		mu.Lock()
		defer mu.Unlock()
		name := task.Type()
		runs[name]++
		if name == "doomed" || name == "flaky" && runs[name] == 1 {
			return errors.New("planned")
		}
		return nil
	})))
	defer worker.Shutdown()
	eventually(t, "every task has ended", func() bool {
		queue, err := inspector.GetQueueInfo("default")
		check(t, err)
		return queue.Completed == 2 && queue.Archived == 1 && queue.Size == 3
	})
	eventually(t, "the worker's heartbeat is stored", func() bool {
		servers, err := inspector.Servers()
		check(t, err)
		return len(servers) == 1
	})
	worker.Shutdown()
	if want := map[string]int{"delayed": 1, "flaky": 2, "doomed": 2}; !maps.Equal(runs, want) {
		t.Errorf("runs are %v, want %v", runs, want)
	}
}

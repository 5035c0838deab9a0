// Worker schedules a job with the delayq package, and runs it with a handler that fails twice before it succeeds.
package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/zdelay/zdelay/delayq"
	"github.com/zdelay/zdelay/examples/internal/demo"
)

const queue = "example:mail"

func main() { demo.Main(run) }

func run(ctx context.Context, client *redis.Client) error {
	_, err := delayq.Enqueue(ctx, client, queue, []byte("ada@example.com"),
		delayq.Delay(200*time.Millisecond), delayq.Backoff(100*time.Millisecond, time.Minute))
	if err != nil {
		return err
	}

	// A service would stop on a signal instead: see signal.NotifyContext.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	sendMail := func(_ context.Context, job delayq.Job) error {
		if job.Attempt < 3 {
			fmt.Printf("attempt %d: the mail server is busy\n", job.Attempt)
			return errors.New("the mail server is busy")
		}
		fmt.Printf("attempt %d: sent to %s\n", job.Attempt, job.Payload)
		stop()
		return nil
	}
	worker := delayq.Worker{Client: client, Queues: []string{queue}, Concurrency: 4, Handler: sendMail}
	return worker.Run(ctx)
}

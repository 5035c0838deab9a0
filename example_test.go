package zdelay_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/zdelay/zdelay"
	"github.com/zdelay/zdelay/delayq"
)

func Example() {
	srv, err := zdelay.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer srv.Close()

	ctx := context.Background()
	client := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	defer client.Close()

	client.ZAdd(ctx, "scores", redis.Z{Member: "ada", Score: 120}, redis.Z{Member: "bob", Score: 95})
	client.ZIncrBy(ctx, "scores", 30, "bob")
	fmt.Println(client.ZRevRangeWithScores(ctx, "scores", 0, -1).Val())
	// Output: [{125 bob} {120 ada}]
}

func ExampleManualClock() {
	clock := zdelay.NewManualClock(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC))
	srv, err := zdelay.Start(zdelay.WithClock(clock))
	if err != nil {
		log.Fatal(err)
	}
	defer srv.Close()

	ctx := context.Background()
	client := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	defer client.Close()

	client.Set(ctx, "offer", "half price", 24*time.Hour)
	clock.Advance(23 * time.Hour)
	fmt.Println(client.TTL(ctx, "offer").Val())
	clock.Advance(2 * time.Hour)
	fmt.Println(client.Exists(ctx, "offer").Val())
	// Output:
	// 1h0m0s
	// 0
}

// A job that is due tomorrow is tested at once.
func ExampleManualClock_job() {
	clock := zdelay.NewManualClock(time.Now())
	srv, err := zdelay.Start(zdelay.WithClock(clock))
	if err != nil {
		log.Fatal(err)
	}
	defer srv.Close()
	client := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	defer client.Close()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if _, err := delayq.Enqueue(ctx, client, "reminders", []byte("renew"), delayq.Delay(24*time.Hour)); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("today:", client.Do(ctx, "DQ.TAKE", 1, "reminders").Val())

	clock.Advance(24 * time.Hour)
	remind := func(_ context.Context, job delayq.Job) error {
		fmt.Printf("tomorrow: %s\n", job.Payload)
		stop()
		return nil
	}
	worker := delayq.Worker{Client: client, Queues: []string{"reminders"}, Handler: remind}
	if err := worker.Run(ctx); err != nil {
		fmt.Println(err)
	}
	// Output:
	// today: []
	// tomorrow: renew
}

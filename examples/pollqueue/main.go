// Pollqueue is the classic delay queue on a sorted set: a task's score is its deadline, and a consumer polls for what
// is due. It uses only Redis's own commands. On zdelay, BZPOPDUE can take the place of the polling.
package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/zdelay/zdelay/examples/internal/demo"
)

const queue = "example:pollqueue"

func main() { demo.Main(run) }

func run(ctx context.Context, client *redis.Client) error {
	start := time.Now().UnixMilli()
	tasks := []redis.Z{
		{Member: "send the receipt", Score: float64(start + 400)},
		{Member: "charge the card", Score: float64(start + 200)},
		{Member: "ask for a review", Score: float64(start + 600)},
	}
	if err := client.ZAdd(ctx, queue, tasks...).Err(); err != nil {
		return err
	}

	for left := len(tasks); left > 0; time.Sleep(50 * time.Millisecond) {
		now := strconv.FormatInt(time.Now().UnixMilli(), 10)
		due, err := client.ZRangeArgs(ctx, redis.ZRangeArgs{Key: queue, ByScore: true, Start: "-inf", Stop: now}).Result()
		if err != nil {
			return err
		}
		for _, task := range due {
			// Several consumers may see a task. It belongs to the one that removes it.
			removed, err := client.ZRem(ctx, queue, task).Result()
			if err != nil {
				return err
			}
			if removed == 1 {
				fmt.Println(task)
			}
			left--
		}
	}
	return nil
}

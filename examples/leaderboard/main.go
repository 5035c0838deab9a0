// Leaderboard keeps scores in a sorted set, and shows a player's standing and neighbours. Equal scores share a place.
package main

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/zdelay/zdelay/examples/internal/demo"
)

const board = "example:leaderboard"

func main() { demo.Main(run) }

func run(ctx context.Context, client *redis.Client) error {
	defer client.Del(ctx, board)
	for _, win := range []struct {
		player string
		points float64
	}{{"ada", 120}, {"bob", 70}, {"cy", 95}, {"dee", 60}, {"eve", 40}, {"bob", 25}} {
		if err := client.ZIncrBy(ctx, board, win.points, win.player).Err(); err != nil {
			return err
		}
	}

	// REV puts the highest score first. Ranks start at 0.
	standing := redis.NewMapStringInterfaceCmd(ctx, "ZSTANDING", board, "bob", "REV")
	if err := client.Process(ctx, standing); err != nil {
		return err
	}
	bob := standing.Val()
	fmt.Printf("bob is in place %d of %d, which %d players share\n", bob["rank"].(int64)+1, bob["total"], bob["ties"])

	rows, err := client.Do(ctx, "ZAROUND", board, "bob", 2, 1, "REV").Slice()
	if err != nil {
		return err
	}
	for _, row := range rows {
		entry := row.([]any) // rank, member, score
		fmt.Printf("%d. %s %v\n", entry[0].(int64)+1, entry[1], entry[2])
	}
	return nil
}

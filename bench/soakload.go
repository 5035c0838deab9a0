package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// The load is bounded in rate and in what it keeps, so any lasting growth is the server's.
const (
	soakTick    = 10 * time.Millisecond
	soakBatch   = 10 // of each kind of work, in a tick
	soakMembers = 200_000
	soakPending = 50_000

	newsChannel = "news"
	messageSize = 1000
)

// send pipelines the commands, and fails if any reply is an error.
func (c *client) send(commands ...[]string) error {
	return c.pipeline(len(commands), func(i int) { c.queue(commands[i]) },
		func(int) error { return scanReply(c.replies, func([]byte) {}) })
}

// sendBatches sends commands(0), commands(1) and so on, a batch in each tick.
func sendBatches(ctx context.Context, c *client, commands func(n int) [][]string) error {
	return every(ctx, soakTick, func(tick int) error {
		var batch [][]string
		for i := range soakBatch {
			batch = append(batch, commands(tick*soakBatch+i)...)
		}
		return c.send(batch...)
	})
}

func playLeaderboard(ctx context.Context, c *client) error {
	random := rand.New(rand.NewPCG(1, 0))
	return sendBatches(ctx, c, func(int) [][]string {
		member, rank := fmt.Sprintf("m:%012d", random.IntN(soakMembers)), random.IntN(soakMembers)
		return [][]string{
			{"ZADD", zsetKey, strconv.Itoa(random.IntN(soakMembers)), member},
			{"ZRANK", zsetKey, member},
			{"ZRANGE", zsetKey, strconv.Itoa(rank), strconv.Itoa(rank + 9), "WITHSCORES"},
		}
	})
}

// pollDeadlines is a hand-written delay queue: a sorted set, and a script that claims what is due.
func pollDeadlines(ctx context.Context, c *client) error {
	sha, err := c.do("SCRIPT", "LOAD", luaClaim)
	if err != nil {
		return err
	}
	return sendBatches(ctx, c, func(n int) [][]string {
		now := time.Now()
		return [][]string{
			addDeadline(strconv.Itoa(n), now.Add(time.Second)),
			{"EVALSHA", sha, "1", deadlinesKey, unixMillis(now), strconv.Itoa(soakBatch)},
		}
	})
}

// setExpiring never reads a key again, so only the server's timers can free it.
func setExpiring(ctx context.Context, c *client) error {
	return sendBatches(ctx, c, func(n int) [][]string {
		return [][]string{{"SET", "session:" + strconv.Itoa(n), payload, "PX", strconv.Itoa(1 + n%2000)}}
	})
}

func publish(ctx context.Context, c *client) error {
	return sendBatches(ctx, c, func(n int) [][]string {
		number := strconv.Itoa(n)
		return [][]string{{"PUBLISH", newsChannel, number + strings.Repeat(" ", messageSize-len(number))}}
	})
}

// listen is a subscriber that keeps up, and so must miss nothing while others are dropped.
func listen(_ context.Context, c *client) error {
	if _, err := c.list("SUBSCRIBE", newsChannel); err != nil {
		return err
	}
	for last := -1; ; {
		if err := c.conn.SetDeadline(time.Now().Add(replyTimeout)); err != nil {
			return err
		}
		message, err := readList(c.replies)
		if err != nil {
			return err
		}
		if len(message) != 3 {
			return fmt.Errorf("unexpected message %q", message)
		}
		n, err := strconv.Atoi(strings.TrimSpace(message[2]))
		if err != nil || last >= 0 && n != last+1 {
			return fmt.Errorf("message %q came after message %d", strings.TrimSpace(message[2]), last)
		}
		last = n
	}
}

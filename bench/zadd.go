package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

// fillWidth is the number of members in each ZADD of fillZSet.
const fillWidth = 100

// queueZAdd queues one ZADD of n entries, without allocating. Members are named as m:__rand_int__ names them.
func (c *client) queueZAdd(n int, entry func(i int) (score, member int)) {
	c.queueHeader('*', 2+2*n)
	c.queueBulk("ZADD")
	c.queueBulk(zsetKey)
	for i := range n {
		score, member := entry(i)
		var digits [20]byte
		c.queueBulk(string(strconv.AppendInt(digits[:0], int64(score), 10)))
		name := []byte("m:000000000000")
		for place := len(name) - 1; member > 0; place, member = place-1, member/10 {
			name[place] += byte(member % 10)
		}
		c.queueBulk(string(name))
	}
}

// fillZSet is loadZSet at full speed, for suites that do not measure the load.
func fillZSet(s *server, members int, score func(member int) int) error {
	c := s.client
	err := c.pipeline((members+fillWidth-1)/fillWidth, func(command int) {
		first := command * fillWidth
		c.queueZAdd(min(fillWidth, members-first), func(i int) (int, int) { return score(first + i), first + i })
	}, func(int) error { return scanReply(c.replies, func([]byte) {}) })
	if err != nil {
		return err
	}
	return checkZSet(s, members)
}

// randomScores gives the same scores to every server.
func randomScores(members int) func(member int) int {
	random := rand.New(rand.NewPCG(0, 0))
	return func(int) int { return random.IntN(members) }
}

// randomZAdd gives a random member of the set a random score. Only one goroutine at a time may use it.
func randomZAdd(members int, seed uint64) exchange {
	random := rand.New(rand.NewPCG(seed, 0))
	entry := func(int) (int, int) { return random.IntN(members), random.IntN(members) }
	return exchange{func(c *client) { c.queueZAdd(1, entry) }, ":0\r\n"}
}

// sendSteadily repeats an exchange perSecond times a second until ctx ends, and returns the rate that it reached.
func sendSteadily(ctx context.Context, c *client, e exchange, perSecond int) (float64, error) {
	queue := func(int) { e.queue(c) }
	check := func(int) error {
		reply, err := c.replies.ReadSlice('\n')
		if err == nil && string(reply) != e.reply {
			err = fmt.Errorf("the reply is %q, want %q", reply, e.reply)
		}
		return err
	}
	start, sent := time.Now(), 0
	for ctx.Err() == nil {
		due := int(time.Since(start).Seconds()*float64(perSecond)) - sent
		batch := min(due, loadBatch)
		if err := c.pipeline(batch, queue, check); err != nil {
			return 0, fmt.Errorf("steady load: %w", err)
		}
		sent += batch
		if batch == due {
			time.Sleep(time.Millisecond)
		}
	}
	return float64(sent) / time.Since(start).Seconds(), nil
}

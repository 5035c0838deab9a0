package main

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"
)

// stallTimeout is many times what a client that does not read needs to reach its limit.
const stallTimeout = time.Minute

// A crowd is the connections that stay open and do little.
type crowd struct {
	all   []*client
	ready []*client // neither blocked nor subscribed
}

func blockForEver(queue string) []string { return []string{"DQ.TAKE", "1", queue, "BLOCK", "0"} }

// open connects n clients. One in ten subscribes, and one in ten blocks.
func (w *crowd) open(ctx context.Context, s *server, n int) error {
	for i := range n {
		c, err := s.dial(ctx)
		if err != nil {
			return fmt.Errorf("connection %d: %w", i+1, err)
		}
		w.all = append(w.all, c)
		name := "quiet:" + strconv.Itoa(i)
		switch i % 10 {
		case 8:
			err = c.send([]string{"SUBSCRIBE", name})
		case 9:
			c.queue(blockForEver(name))
			err = c.flush()
		default:
			w.ready = append(w.ready, c)
			err = c.send([]string{"PING"})
		}
		if err != nil {
			return fmt.Errorf("connection %d: %w", i+1, err)
		}
	}
	return nil
}

func (w *crowd) close() {
	for _, c := range w.all {
		c.close()
	}
}

// ping has each ready connection speak in turn.
func (w *crowd) ping(ctx context.Context, _ *client) error {
	return every(ctx, soakTick/soakBatch, func(n int) error { return w.ready[n%len(w.ready)].send([]string{"PING"}) })
}

// churn makes short connections, each of which leaves something for the server to clear up.
func (k *soak) churn(ctx context.Context, _ *client) error {
	return every(ctx, soakTick, func(n int) error {
		c, err := k.server.dial(ctx)
		if err != nil {
			return err
		}
		defer c.close()
		name := "gone:" + strconv.Itoa(n)
		if err := c.send([]string{"CLIENT", "SETNAME", name}); err != nil {
			return err
		}
		switch n % 4 {
		case 0:
			return c.send([]string{"SUBSCRIBE", name}, []string{"PSUBSCRIBE", name + "*"})
		case 1:
			return c.send([]string{"WATCH", name}, []string{"MULTI"}, []string{"SET", name, payload})
		case 2:
			c.queue(blockForEver(name))
		default: // half a command
			c.queueHeader('*', 2)
			c.queueBulk("ECHO")
		}
		return c.flush()
	})
}

func (k *soak) stallClients(ctx context.Context, _ *client) error {
	large := []string{"ZRANGE", zsetKey, "0", "499", "WITHSCORES"}
	return k.stall(ctx, &k.droppedReaders, large, large)
}

func (k *soak) stallSubscribers(ctx context.Context, _ *client) error {
	return k.stall(ctx, &k.droppedSubscribers, []string{"SUBSCRIBE", newsChannel}, []string{"PING"})
}

// stall keeps one client connected that reads only its first reply. A write that fails shows that it was dropped.
func (k *soak) stall(ctx context.Context, dropped *atomic.Int64, first, rest []string) error {
	for {
		c, err := k.server.dial(ctx)
		if err != nil {
			return err
		}
		if err := c.send(first); err != nil {
			c.close()
			return err
		}
		patience, cancel := context.WithTimeoutCause(ctx, stallTimeout, fmt.Errorf("not dropped after %v", stallTimeout))
		err = every(patience, soakTick, func(int) error {
			c.queue(rest)
			return c.flush()
		})
		gaveUp := patience.Err() != nil
		cancel()
		c.close()
		if gaveUp {
			return err
		}
		// The end of the server is not a drop.
		if err := k.isUp(ctx); err != nil {
			return err
		}
		dropped.Add(1)
	}
}

func (k *soak) isUp(ctx context.Context) error {
	c, err := k.server.dial(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	return c.send([]string{"PING"})
}

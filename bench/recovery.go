package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"
)

const (
	failoverRow    = "writes resume after the leader is killed"
	failoverTarget = 3 // seconds
	// marksKey is a sorted set of single writes, by which a read shows how far a node has come.
	marksKey = "marks"
	lostMark = "uncommitted"
)

// A recovery starts with a whole group, and leaves every node running. Its mark is one that the group does not hold yet.
type recovery struct {
	name string
	run  func(g *group, ctx context.Context, mark string) (time.Duration, error)
}

func (b *testbed) measureRecovery(ctx context.Context) (*table, error) {
	t := b.newTable(fmt.Sprintf("Recovery of three nodes, one set of %d members", b.members), reading, 2)
	t.targets[failoverRow] = failoverTarget
	rows := slices.DeleteFunc([]recovery{
		{"a deposed leader rejoins", (*group).timeRejoin},
		{"a node with an empty folder catches up", (*group).timeCatchUp},
		{failoverRow, (*group).timeFailover},
	}, func(r recovery) bool { return !b.only.MatchString(r.name) })
	if len(rows) == 0 {
		return t, nil
	}
	g, err := b.startRaftGroup(ctx)
	if err != nil {
		return nil, err
	}
	defer g.stop()
	err = g.fill(ctx, b.members)
	for i := 0; err == nil && i < groupSize; i++ {
		err = takeSnapshot(ctx, g.nodes[i])
	}
	if err != nil {
		return nil, g.failed("loading", err)
	}
	for round := range b.rounds {
		for _, r := range rows {
			took, err := r.run(g, ctx, r.name+strconv.Itoa(round))
			if err == nil {
				err = g.awaitWhole(ctx)
			}
			if err != nil {
				return nil, g.failed(r.name, err)
			}
			b.progress.Printf("  %-40s %.2f s", r.name, took.Seconds())
			t.add(r.name, "seconds", took.Seconds())
		}
	}
	return t, nil
}

// timeRejoin deposes a leader that holds a write which no other node has. It
// times it from its resumption until it serves a write of its successor's.
func (g *group) timeRejoin(ctx context.Context, mark string) (time.Duration, error) {
	deposed := g.leader
	owed, err := deposed.dial(ctx)
	if err != nil {
		return 0, err
	}
	defer owed.close()
	for _, s := range g.followers() {
		if err := pauseProcess(s.pid); err != nil {
			return 0, err
		}
	}
	if err := strandWrite(ctx, deposed, owed); err != nil {
		return 0, err
	}
	// The write waits in the followers' sockets, and dies with them.
	for _, s := range g.followers() {
		s.halt()
		if _, err := g.restart(ctx, s); err != nil {
			return 0, err
		}
	}
	if err := writeMark(ctx, g.followers(), mark); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := resumeProcess(deposed.pid); err != nil {
		return 0, err
	}
	if err := g.awaitMark(ctx, deposed, mark); err != nil {
		return 0, err
	}
	took := time.Since(start)
	if reply, err := readReply(owed.replies); err == nil {
		return 0, fmt.Errorf("the uncommitted write was answered with %q", reply)
	}
	return took, nil
}

// strandWrite has the leader run a write from c, and pauses it before it can see that it has lost its majority.
func strandWrite(ctx context.Context, leader *server, c *client) error {
	zadds := func() (string, error) {
		text, err := leader.client.do("INFO", "commandstats")
		stats, _ := field(text, "cmdstat_zadd")
		return stats, err
	}
	before, err := zadds()
	if err != nil {
		return err
	}
	c.queue([]string{"ZADD", marksKey, "0", lostMark})
	if err := c.flush(); err != nil {
		return err
	}
	err = poll(ctx, func() (bool, error) {
		now, err := zadds()
		return now != before, err
	})
	if err != nil {
		return err
	}
	text, err := leader.client.do("INFO", "replication")
	if state, _ := field(text, "raft_state"); err == nil && state != "leader" {
		err = errors.New("the leader stepped down before it could be paused; the machine is too busy")
	}
	return errors.Join(err, pauseProcess(leader.pid))
}

// timeCatchUp times a follower from its start with an empty folder until it serves the latest write.
func (g *group) timeCatchUp(ctx context.Context, mark string) (time.Duration, error) {
	old := g.followers()[0]
	old.stop()
	if err := errors.Join(os.Mkdir(old.dir, 0o700), writeMark(ctx, []*server{g.leader}, mark)); err != nil {
		return 0, err
	}
	start := time.Now()
	blank, err := g.restart(ctx, old)
	if err != nil {
		return 0, err
	}
	err = g.awaitMark(ctx, blank, mark)
	return time.Since(start), err
}

// timeFailover times the group from SIGKILL of its leader until it acknowledges a write.
func (g *group) timeFailover(ctx context.Context, mark string) (time.Duration, error) {
	start := time.Now()
	g.leader.halt()
	if err := writeMark(ctx, g.followers(), mark); err != nil {
		return 0, err
	}
	took := time.Since(start)
	s, err := g.restart(ctx, g.leader)
	if err != nil {
		return 0, err
	}
	return took, g.awaitMark(ctx, s, mark)
}

// awaitWhole readies the group for the next recovery.
func (g *group) awaitWhole(ctx context.Context) error {
	if err := g.awaitVoters(ctx); err != nil {
		return err
	}
	if err := checkZSet(g.leader, g.bed.members); err != nil {
		return err
	}
	return g.settle(ctx)
}

// writeMark offers the write to each node in turn, until one acknowledges it.
func writeMark(ctx context.Context, nodes []*server, mark string) error {
	attempts := 0
	return retry(ctx, func() (bool, error) {
		attempts++
		return true, nodes[attempts%len(nodes)].withClients(ctx, 1, func(_ int, c *client) error {
			_, err := c.do("ZADD", marksKey, "0", mark)
			return err
		})
	})
}

// awaitMark waits until a READONLY read at s shows the mark, and then requires the
// whole set there. No read on the way may show the write that was never committed.
func (g *group) awaitMark(ctx context.Context, s *server, mark string) error {
	return retry(ctx, func() (found bool, err error) {
		err = s.withClients(ctx, 1, func(_ int, c *client) error {
			if _, err := c.do("READONLY"); err != nil {
				return err
			}
			marks, err := c.list("ZRANGE", marksKey, "0", "-1")
			if slices.Contains(marks, lostMark) {
				return errors.New("a read showed the uncommitted write")
			}
			if found = slices.Contains(marks, mark); err != nil || !found {
				return err
			}
			return c.load(1, strconv.Itoa(g.bed.members), func(int) []string { return []string{"ZCARD", zsetKey} })
		})
		return found, err
	})
}

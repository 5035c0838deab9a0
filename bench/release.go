package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

const (
	// settleTime is how long an idle server gets to hand memory back.
	settleTime = 5 * time.Second
	drainBatch = 1000
)

// A release fills a server with n things, and then removes all or most of them.
type release struct {
	row          string
	fill, remove func(s *server, n int) error
}

// runRelease has one round, since each row takes long and its figures vary little.
func runRelease(ctx context.Context, b *testbed) ([]*table, error) {
	t := b.newTable(fmt.Sprintf("zdelay's resident memory in MiB, with %d members or jobs, in one round", b.large), reading, 1)
	fillInOrder := func(s *server, n int) error { return fillZSet(s, n, func(member int) int { return member }) }
	for _, r := range []release{
		{"a set is drained by ZPOPMIN", fillInOrder, popAll},
		{"90% of a set is removed at random", fillInOrder, removeMost},
		{"a job queue is drained", fillDueJobs, finishJobs},
	} {
		if !b.only.MatchString(r.row) {
			continue
		}
		b.progress.Printf("  %s", r.row)
		if err := b.withZdelay(ctx, r.row, func(s *server) error { return r.measure(ctx, s, b.large, t) }); err != nil {
			return nil, err
		}
	}
	return []*table{t}, nil
}

func (r release) measure(ctx context.Context, s *server, n int, t *table) error {
	for _, stage := range []struct {
		column string
		reach  func() error
	}{
		{"empty", func() error { return nil }},
		{"full", func() error { return r.fill(s, n) }},
		{"straight after", func() error { return r.remove(s, n) }},
		{fmt.Sprintf("%v later", settleTime), func() error { return sleep(ctx, settleTime) }},
	} {
		if err := stage.reach(); err != nil {
			return err
		}
		resident, err := residentBytes(s.pid)
		if err != nil {
			return err
		}
		t.add(r.row, stage.column, mebibytes(resident))
	}
	return nil
}

func popAll(s *server, members int) error {
	c, pop := s.client, []string{"ZPOPMIN", zsetKey, strconv.Itoa(fillWidth)}
	err := c.pipeline((members+fillWidth-1)/fillWidth, func(int) { c.queue(pop) },
		func(int) error { return scanReply(c.replies, func([]byte) {}) })
	if err != nil {
		return err
	}
	return checkZSet(s, 0)
}

func removeMost(s *server, members int) error {
	kept := members / 10
	batches := slices.Collect(slices.Chunk(rand.New(rand.NewPCG(0, 0)).Perm(members)[kept:], fillWidth))
	c := s.client
	err := c.pipeline(len(batches), func(i int) {
		args := []string{"ZREM", zsetKey}
		for _, member := range batches[i] {
			args = append(args, memberName(member))
		}
		c.queue(args)
	}, func(int) error { return scanReply(c.replies, func([]byte) {}) })
	if err != nil {
		return err
	}
	return checkZSet(s, kept)
}

func fillDueJobs(s *server, jobs int) error {
	return s.client.load(jobs, "1", func(i int) []string { return nativeQueue{}.add(strconv.Itoa(i), 0) })
}

func finishJobs(s *server, jobs int) error {
	var q nativeQueue
	for left := jobs; left > 0; {
		reply, err := s.client.list(q.takeMany(drainBatch, distant)...)
		if err != nil {
			return err
		}
		leases, err := q.leases(reply)
		if err != nil {
			return err
		}
		if len(leases) == 0 {
			return fmt.Errorf("%d jobs are missing", left)
		}
		if err := acknowledge(s.client, q, leases); err != nil {
			return err
		}
		left -= len(leases)
	}
	return nil
}

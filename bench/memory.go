package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
)

// The most growth of resident memory, as a share of the better peer's.
const (
	memoryTarget     = 0.75
	tinyMemoryTarget = 1.1
)

// runMemory spreads -members over many sets. The zset suite has them in one.
func runMemory(ctx context.Context, b *testbed) ([]*table, error) {
	t := b.newTable("Growth of resident memory in MiB", size, 1)
	for _, shape := range []struct {
		size   int
		target float64
	}{{200, memoryTarget}, {5, tinyMemoryTarget}} {
		sets := max(b.members/shape.size, 1)
		row := fmt.Sprintf("memory, %d sets of %d", sets, shape.size)
		if !b.only.MatchString(row) {
			continue
		}
		t.targets[row] = shape.target
		err := b.eachRound(ctx, noPersistence(), func(round int, servers []*server) error {
			for _, s := range servers {
				growth, err := memoryGrowth(s, func() error { return loadSets(s.client, sets, shape.size, round) })
				if err != nil {
					return s.failed(row, err)
				}
				t.add(row, s.name, mebibytes(growth))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return []*table{t}, nil
}

// loadSets fills one set after another, a member at a time.
func loadSets(c *client, sets, size, round int) error {
	scores := rand.New(rand.NewPCG(uint64(round), 0))
	return c.load(sets*size, "1", func(i int) []string {
		return []string{"ZADD", "set:" + strconv.Itoa(i/size), strconv.Itoa(scores.IntN(sets * size)), memberName(i)}
	})
}

// memoryGrowth returns the bytes by which work raised the server's resident memory.
func memoryGrowth(s *server, work func() error) (int64, error) {
	before, err := residentBytes(s.pid)
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, err := residentBytes(s.pid)
	return after - before, err
}

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }

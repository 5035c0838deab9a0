package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	pipelineDepth = 32
	// longestRange is the most members that a row names from one rank on.
	longestRange = 100
	// scatter is a prime above maxCount, so its multiples visit every remainder of a count once.
	scatter = 2_654_435_761
)

// A step is a command and what it must answer. Words that start with $ are
// replaced for each turn: see turn.value.
type step struct {
	command string
	values  int    // the strings and integers in the reply; if negative, about that many on average
	last    string // the last of them, unless it is empty
}

// A removal says which members the nth turn of a row takes from its one set: width ranks, from first.
type removal struct {
	width int
	first func(n, width, size int) int
}

func fromHead(width int) removal {
	return removal{width, func(n, width, _ int) int { return n * width }}
}

func fromTail(width int) removal {
	return removal{width, func(n, width, size int) int { return size - (n+1)*width }}
}

func scattered(width int) removal {
	return removal{width, func(n, width, size int) int { return int(int64(n)*scatter%int64(size/width)) * width }}
}

// A turn is one pass through a row's steps, which all see the same set and rank.
type turn struct {
	data      *dataset
	random    *rand.Rand
	set, rank int
	serial    int // rises with each turn, through all rounds
}

// value replaces $name or $name+offset, and keeps what comes before the $.
func (t turn) value(word string) string {
	prefix, variable, found := strings.Cut(word, "$")
	if !found {
		return word
	}
	name, digits, _ := strings.Cut(variable, "+")
	offset, _ := strconv.Atoi(digits) // 0 if there is none
	d, rank := t.data, t.rank+offset
	switch name {
	case "key":
		return d.key(t.set)
	case "rank":
		return strconv.Itoa(rank)
	case "score":
		return d.score(rank)
	case "member":
		return prefix + memberName(d.byRank[rank])
	case "anyscore":
		return d.score(t.random.IntN(d.size))
	case "anymember":
		return memberName(t.random.IntN(d.size))
	case "newscore":
		return d.score(d.size + t.serial)
	case "newmember":
		return memberName(d.size + t.serial)
	}
	panic("bench: a row has the unknown word " + word)
}

// A plan is every request of a measurement. It is made beforehand, so that
// the client keeps ahead of the servers and they all get the same bytes.
type plan struct {
	batches [][]byte // of pipelineDepth commands
	replies []step   // for each command
	removed []int    // the ranks to add again afterwards
}

func (r commandRow) plan(d *dataset, budget time.Duration, round int) plan {
	turns := max(int(budget/r.guess)/len(r.steps), 1)
	if r.removes.width > 0 {
		turns = min(turns, d.size/r.removes.width/2)
	}
	random := rand.New(rand.NewPCG(uint64(workload{name: r.name}.seed(round)), 0))
	var p plan
	var batch client
	for n := range turns {
		t := turn{d, random, random.IntN(d.sets), random.IntN(d.size - min(longestRange, d.size/2)), round*turns + n}
		if r.removes.width > 0 {
			t.rank = r.removes.first(n, r.removes.width, d.size)
		}
		for i := range r.removes.width {
			p.removed = append(p.removed, t.rank+i)
		}
		for _, s := range r.steps {
			args := strings.Fields(s.command)
			for i, word := range args {
				args[i] = t.value(word)
			}
			batch.queue(args)
			s.last = t.value(s.last)
			if p.replies = append(p.replies, s); len(p.replies)%pipelineDepth == 0 {
				p.batches, batch.pending = append(p.batches, batch.pending), nil
			}
		}
	}
	if batch.pending != nil {
		p.batches = append(p.batches, batch.pending)
	}
	random.Shuffle(len(p.removed), func(i, j int) { p.removed[i], p.removed[j] = p.removed[j], p.removed[i] })
	return p
}

// send hands the batches out in order to the clients, which are connected already.
func (p plan) send(ctx context.Context, clients []*client, checked bool) error {
	var next, surplus atomic.Int64
	err := runClients(ctx, clients, func(_ int, c *client) error {
		for i := int(next.Add(1)) - 1; i < len(p.batches); i = int(next.Add(1)) - 1 {
			c.pending = append(c.pending, p.batches[i]...)
			if err := c.flush(); err != nil {
				return err
			}
			for _, want := range p.replies[i*pipelineDepth : min((i+1)*pipelineDepth, len(p.replies))] {
				extra, err := want.read(c, checked)
				if err != nil {
					return fmt.Errorf("%s: %w", want.command, err)
				}
				surplus.Add(int64(extra))
			}
		}
		return nil
	})
	if mean := float64(surplus.Load()) / float64(len(p.replies)); err == nil && mean < float64(min(p.replies[0].values, 0))/2 {
		err = fmt.Errorf("the replies are %.0f values short on average", -mean)
	}
	return err
}

// read checks one reply. Where the number of values is not exact, it returns how many more there were.
func (s step) read(c *client, checked bool) (extra int, err error) {
	values, last := 0, ""
	err = scanReply(c.replies, func(value []byte) {
		if values++; values == s.values && s.last != "" {
			last = string(value)
		}
	})
	switch {
	case err != nil || !checked:
		return 0, err
	case s.values < 0:
		return values + s.values, nil
	case values != s.values:
		return 0, fmt.Errorf("the reply has %d values, want %d", values, s.values)
	case last != s.last:
		return 0, fmt.Errorf("the reply ends in %q, want %q", last, s.last)
	}
	return 0, nil
}

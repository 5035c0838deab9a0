package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
)

// A dataset is some sorted sets of one size. Their members are loaded in order of
// name, and ranked in a fixed order, so that a row can know what a reply should be.
type dataset struct {
	name       string // the prefix of its keys
	sets, size int
	score      func(rank int) string
	inOrder    bool // members rank by name, not at random
	shift      int  // each set's members start this much later than the last set's

	byRank, ranks []int // from a rank to a member's number, and back
}

func wholeScore(rank int) string { return strconv.Itoa(rank) }
func noScore(int) string         { return "0" }

// fractionalScore needs 16 or 17 digits, as most results of arithmetic do.
func fractionalScore(rank int) string {
	return strconv.FormatFloat((float64(rank)+0.5)/7.3, 'f', -1, 64)
}

func memberName(number int) string { return fmt.Sprintf("m:%012d", number) }

func (d *dataset) key(set int) string { return d.name + ":" + strconv.Itoa(set) }

// shuffle fixes the ranks. It must come before any other use of d.
func (d *dataset) shuffle() {
	d.ranks, d.byRank = rand.New(rand.NewPCG(0, 0)).Perm(d.size), make([]int, d.size)
	for number := range d.ranks {
		if d.inOrder {
			d.ranks[number] = number
		}
		d.byRank[d.ranks[number]] = number
	}
}

func (d *dataset) load(c *client) error {
	for set := range d.sets {
		if err := d.add(c, set, d.ranks); err != nil {
			return err
		}
	}
	return d.check(c)
}

// add gives a set the members with these ranks, none of which it may have.
func (d *dataset) add(c *client, set int, ranks []int) error {
	width := func(command int) int { return min(fillWidth, len(ranks)-command*fillWidth) }
	return c.pipeline((len(ranks)+fillWidth-1)/fillWidth, func(command int) {
		args := []string{"ZADD", d.key(set)}
		for _, rank := range ranks[command*fillWidth:][:width(command)] {
			args = append(args, d.score(rank), memberName(d.byRank[rank]+set*d.shift))
		}
		c.queue(args)
	}, func(command int) error {
		added, err := readReply(c.replies)
		if err == nil && added != strconv.Itoa(width(command)) {
			err = fmt.Errorf("ZADD added %s members to %s, want %d", added, d.key(set), width(command))
		}
		return err
	})
}

// check requires that every set has its size.
func (d *dataset) check(c *client) error {
	err := c.load(d.sets, strconv.Itoa(d.size), func(set int) []string { return []string{"ZCARD", d.key(set)} })
	if err != nil {
		return fmt.Errorf("checking the size of the sets: %w", err)
	}
	return nil
}

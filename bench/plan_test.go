package main

import (
	"bufio"
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPlansRemoveNoMemberTwice(t *testing.T) {
	for _, g := range rowGroups(minMembers) {
		g.data.shuffle()
		for _, row := range g.rows {
			p := row.plan(&g.data, 10*time.Millisecond, 0)
			ranks := slices.Compact(slices.Sorted(slices.Values(p.removed)))
			if len(ranks) != len(p.removed) || (len(ranks) > 0) != (row.removes.width > 0) {
				t.Errorf("%s removes %d members, of which %d differ", row.name, len(p.removed), len(ranks))
			}
		}
	}
}

func TestStepRefusesARowThatDidNoWork(t *testing.T) {
	for reply, sound := range map[string]bool{":1\r\n": true, ":0\r\n": false, "$-1\r\n": false, "*2\r\n:1\r\n:1\r\n": false, "-ERR\r\n": false} {
		c := &client{replies: bufio.NewReader(strings.NewReader(reply))}
		if _, err := (step{"ZREM", 1, "1"}).read(c, true); (err == nil) != sound {
			t.Errorf("%q: got %v", reply, err)
		}
	}
}

func TestFloorAnswersEachCommandHoweverItIsSplit(t *testing.T) {
	var c client
	for range 3 {
		c.queue([]string{"ZADD", zsetKey, "1", "m"})
	}
	for size := 1; size <= len(c.pending); size++ {
		var floor floorServer
		var conn floorConn
		var got []byte
		for piece := range slices.Chunk(c.pending, size) {
			replies, err := floor.answer(&conn, piece)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, replies...)
		}
		if !bytes.Equal(got, []byte(":0\r\n:0\r\n:0\r\n")) {
			t.Errorf("in pieces of %d bytes: got %q", size, got)
		}
	}
}

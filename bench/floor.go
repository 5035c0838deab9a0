package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/zdelay/zdelay/resp"
)

const (
	floorName = "floor"
	// floorMode, as the first argument, makes this program the floor: a server that only parses and replies.
	floorMode = "serve-floor"
)

// holdsData is false for the floor, which cannot be loaded and whose replies mean nothing.
func (s *server) holdsData() bool { return s.name != floorName }

func withData(servers []*server) []*server {
	return slices.DeleteFunc(slices.Clone(servers), func(s *server) bool { return !s.holdsData() })
}

// withServersAndFloor is withServers with no persistence, and the floor as one more server.
func (b *testbed) withServersAndFloor(ctx context.Context, work func([]*server) error) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	floor := program{name: floorName, path: self}
	dir, err := b.newFolder(floor)
	if err != nil {
		return err
	}
	s, err := b.launch(ctx, floor, dir, func(port string) []string { return []string{floorMode, port} }, askInfoForPID)
	if err != nil {
		return err
	}
	defer s.stop()
	return b.withServers(ctx, noPersistence(), func(servers []*server) error { return work(append(servers, s)) })
}

// A floorConn is the state of one connection to the floor.
type floorConn struct {
	parser  resp.Parser
	partial []byte // the start of a command
}

// A floorServer answers 0 to every command but INFO, which has the fields that a run is checked by.
type floorServer struct {
	replies  resp.Writer
	commands int64
}

// answer returns the replies to the commands that input completes. They are valid until the next call.
func (f *floorServer) answer(c *floorConn, input []byte) ([]byte, error) {
	if len(c.partial) > 0 {
		input = append(c.partial, input...)
	}
	f.replies.Truncate(0)
	for {
		args, n, err := c.parser.Parse(input)
		if err != nil || n == 0 {
			c.partial = append(c.partial[:0], input...)
			return f.replies.Bytes(), err
		}
		input = input[n:]
		if len(args) == 0 {
			continue
		}
		if f.commands++; len(args[0]) == len("INFO") && strings.EqualFold(string(args[0]), "INFO") {
			f.replies.BulkString(fmt.Sprintf("process_id:%d\ntotal_commands_processed:%d\ntotal_error_replies:0\n", os.Getpid(), f.commands))
		} else {
			f.replies.Int(0)
		}
	}
}

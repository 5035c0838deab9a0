package main

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

// cannedClient discards its requests, and reads the given replies.
func cannedClient(t *testing.T, replies string) *client {
	ours, theirs := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, theirs) }()
	t.Cleanup(func() { _ = ours.Close() })
	return &client{conn: ours, replies: bufio.NewReader(strings.NewReader(replies))}
}

func TestBatchCountsOnlyOnAMajority(t *testing.T) {
	for replies, good := range map[string]bool{
		":0\r\n:0\r\n*2\r\n:1\r\n:1\r\n":           true,
		":0\r\n:0\r\n*2\r\n:1\r\n:2\r\n":           true,
		":0\r\n:0\r\n*2\r\n:1\r\n:0\r\n":           false,
		":0\r\n:0\r\n*2\r\n:0\r\n:2\r\n":           false,
		":0\r\n:0\r\n":                             false,
		":0\r\n-READONLY no\r\n*2\r\n:1\r\n:1\r\n": false,
	} {
		_, err := groupRow{depth: 2}.sendBatch(cannedClient(t, replies), func() int { return 0 }, true)
		if (err == nil) != good {
			t.Errorf("%q: got %v", replies, err)
		}
	}
}

func TestOnlyRefusalsAreRetried(t *testing.T) {
	answer := func(replies string) error {
		_, err := cannedClient(t, replies).list("PING")
		return err
	}
	for err, want := range map[error]bool{
		answer("-CLUSTERDOWN no leader\r\n"):                  true,
		answer("-LOADING wait\r\n"):                           true,
		answer(""):                                            true,
		&net.OpError{Op: "read", Err: syscall.ECONNRESET}:     true,
		answer("+PONG\r\n"):                                   false,
		answer("-ERR unknown command\r\n"):                    false,
		&net.OpError{Op: "read", Err: os.ErrDeadlineExceeded}: false,
		&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}:   false,
		errors.New("a read showed the uncommitted write"):     false,
	} {
		if got := isRefusal(err); got != want {
			t.Errorf("%v: got %v, want %v", err, got, want)
		}
	}
}

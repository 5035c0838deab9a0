package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
)

const (
	replyTimeout = 30 * time.Second
	maxBulk      = 1 << 20
	// loadBatch is small so that a server's buffers do not count as its data's memory.
	loadBatch = 256
)

// A client sends only what it is told to: no handshake and no retry, which
// would upset the count of commands or hide a failure.
type client struct {
	conn    net.Conn
	replies *bufio.Reader
	pending []byte
}

func dial(ctx context.Context, addr string) (*client, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return &client{conn: conn, replies: bufio.NewReader(conn)}, nil
}

func (c *client) close() { _ = c.conn.Close() }

func (c *client) queue(args []string) {
	c.queueHeader('*', len(args))
	for _, arg := range args {
		c.queueBulk(arg)
	}
}

func (c *client) queueBulk(arg string) {
	c.queueHeader('$', len(arg))
	c.pending = append(append(c.pending, arg...), "\r\n"...)
}

func (c *client) queueHeader(kind byte, n int) {
	c.pending = append(strconv.AppendInt(append(c.pending, kind), int64(n), 10), "\r\n"...)
}

func (c *client) flush() error {
	if err := c.conn.SetDeadline(time.Now().Add(replyTimeout)); err != nil {
		return err
	}
	_, err := c.conn.Write(c.pending)
	c.pending = c.pending[:0]
	return err
}

func (c *client) do(args ...string) (string, error) {
	c.queue(args)
	if err := c.flush(); err != nil {
		return "", err
	}
	return readReply(c.replies)
}

// list is do for a reply that is an array, which it flattens.
func (c *client) list(args ...string) ([]string, error) {
	c.queue(args)
	if err := c.flush(); err != nil {
		return nil, err
	}
	return readList(c.replies)
}

// load pipelines command(0) to command(n-1), and requires each reply to be want, or to end in it.
func (c *client) load(n int, want string, command func(i int) []string) error {
	var last []byte
	keep := func(value []byte) { last = append(last[:0], value...) }
	return c.pipeline(n, func(i int) { c.queue(command(i)) }, func(i int) error {
		last = last[:0]
		if err := scanReply(c.replies, keep); err != nil {
			return err
		}
		if string(last) != want {
			return fmt.Errorf("command %d answered %q, want %q", i, last, want)
		}
		return nil
	})
}

// pipeline sends n requests in batches, and reads the replies to each batch before it sends the next.
func (c *client) pipeline(n int, queue func(i int), read func(i int) error) error {
	for start := 0; start < n; start += loadBatch {
		end := min(start+loadBatch, n)
		for i := start; i < end; i++ {
			queue(i)
		}
		if err := c.flush(); err != nil {
			return err
		}
		for i := start; i < end; i++ {
			if err := read(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// info returns integer fields of one section of INFO, in the order asked for.
func (c *client) info(section string, fields ...string) ([]int64, error) {
	text, err := c.do("INFO", section)
	if err != nil {
		return nil, err
	}
	values := make([]int64, len(fields))
	for i, name := range fields {
		if values[i], err = intField(text, name); err != nil {
			return nil, fmt.Errorf("INFO %s: %w", section, err)
		}
	}
	return values, nil
}

// readReply reads a status, an integer or a bulk string. Any other reply is an error.
func readReply(r *bufio.Reader) (string, error) {
	line, err := r.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("reading a reply: %w", err)
	}
	body := strings.TrimSuffix(line[1:], "\r\n")
	switch line[0] {
	case '+', ':':
		return body, nil
	case '-':
		return "", fmt.Errorf("error reply: %s", body)
	case '$':
		if n, err := strconv.Atoi(body); err == nil && 0 <= n && n <= maxBulk {
			bulk := make([]byte, n+len("\r\n"))
			if _, err := io.ReadFull(r, bulk); err != nil {
				return "", fmt.Errorf("reading a reply: %w", err)
			}
			return string(bulk[:n]), nil
		}
	}
	return "", fmt.Errorf("unexpected reply %q", line)
}

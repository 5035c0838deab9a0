package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// findBeanstalkd allows beanstalkd to be absent, unless -beanstalkd names it.
func (b *testbed) findBeanstalkd(ctx context.Context) (p program, found bool, err error) {
	path, err := locate("beanstalkd", b.beanstalkd)
	if err != nil && b.beanstalkd == "" {
		return program{}, false, nil
	} else if err != nil {
		return program{}, false, fmt.Errorf("-beanstalkd: %w", err)
	}
	p, err = identify(ctx, "beanstalkd", path, "-v")
	return p, err == nil, err
}

func (b *testbed) beanstalkdRow(p program) latenessRow {
	args := func(port string) []string { return []string{"-l", loopback, "-p", port} }
	start := func(ctx context.Context) (*server, error) {
		dir, err := b.newFolder(p)
		if err != nil {
			return nil, err
		}
		return b.launch(ctx, p, dir, args, beanstalkdPID)
	}
	return latenessRow{p.version, &store{start, fillTube, schedulePuts}, reserveBlocking}
}

func beanstalkdPID(c *client) (int64, error) {
	words, err := c.say("stats", "OK")
	if err != nil {
		return 0, err
	}
	stats, err := c.readBody(words)
	if err != nil {
		return 0, err
	}
	return intField(stats, "pid")
}

func putCommand(body string, delay time.Duration) string {
	return fmt.Sprintf("put 0 %d 60 %d\r\n%s", delay/time.Second, len(body), body)
}

func fillTube(c *client, n int) error {
	put := putCommand(payload, distant) + "\r\n"
	return c.pipeline(n, func(int) { c.pending = append(c.pending, put...) }, func(int) error {
		_, err := c.hear("INSERTED")
		return err
	})
}

// schedulePuts works round delays being whole seconds: in each millisecond of
// one second, it puts a job for that millisecond of every second to come.
func schedulePuts(c *client, n int) ([]time.Time, error) {
	const perSecond = 1000
	due := make([]time.Time, n)
	start := time.Now()
	for tick := range min(n, perSecond) {
		time.Sleep(time.Until(start.Add(time.Duration(tick) * time.Millisecond)))
		for i := tick; i < n; i += perSecond {
			delay := time.Duration(1+i/perSecond) * time.Second
			put := putCommand(strconv.Itoa(i), delay)
			due[i] = time.Now().Add(delay)
			if _, err := c.say(put, "INSERTED"); err != nil {
				return nil, err
			}
		}
	}
	return due, nil
}

func reserveBlocking(c *client, got func([]string) bool) error {
	reserve := "reserve-with-timeout " + strconv.Itoa(int(missingAfter/time.Second))
	for more := true; more; {
		words, err := c.say(reserve, "RESERVED")
		if err != nil {
			return err
		}
		id, err := c.readBody(words)
		if err != nil {
			return err
		}
		more = got([]string{id})
		if _, err := c.say("delete "+words[1], "DELETED"); err != nil {
			return err
		}
	}
	return nil
}

// say sends one of beanstalkd's commands, and hears the reply.
func (c *client) say(command, want string) ([]string, error) {
	c.pending = append(append(c.pending, command...), "\r\n"...)
	if err := c.flush(); err != nil {
		return nil, err
	}
	return c.hear(want)
}

// hear returns the words of a reply's first line, which must start with want.
func (c *client) hear(want string) ([]string, error) {
	line, err := c.replies.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("reading a reply: %w", err)
	}
	words := strings.Fields(line)
	if len(words) == 0 || words[0] != want {
		return nil, fmt.Errorf("the reply is %q, want %s", line, want)
	}
	return words, nil
}

// readBody reads what follows a line whose last word is a length.
func (c *client) readBody(words []string) (string, error) {
	n, err := strconv.Atoi(words[len(words)-1])
	if err != nil || n < 0 || n > maxBulk {
		return "", fmt.Errorf("unexpected reply %q", words)
	}
	body := make([]byte, n+len("\r\n"))
	_, err = io.ReadFull(c.replies, body)
	return string(body[:n]), err
}

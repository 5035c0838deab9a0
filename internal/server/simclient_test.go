package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A simConn gives a reply as its values with spaces between them. An error keeps its minus sign.
type simConn struct {
	net.Conn
	node    *simNode
	replies *bufio.Reader
}

func (n *simNode) dial() (*simConn, error) {
	if n.dead.Load() {
		return nil, errSimCrash
	}
	conn, err := n.srv.Dial(netip.MustParseAddrPort("127.0.0.1:1"))
	if err != nil {
		return nil, err
	}
	return &simConn{conn, n, bufio.NewReader(conn)}, nil
}

// ask is exchange on a connection of its own.
func (n *simNode) ask(commands ...[]string) (string, error) {
	conn, err := n.dial()
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return conn.exchange(3*time.Second, commands)
}

// exchange sends a pipeline, and returns the last reply.
func (c *simConn) exchange(patience time.Duration, commands [][]string) (reply string, err error) {
	var request strings.Builder
	for _, words := range commands {
		fmt.Fprintf(&request, "*%d\r\n", len(words))
		for _, word := range words {
			request.WriteString(bulk(word))
		}
	}
	_ = c.SetDeadline(time.Now().Add(patience)) // the write shows a closed connection
	if _, err := io.WriteString(c, request.String()); err != nil {
		return "", err
	}
	if sabotage, srv := c.node.sim.sabotage, c.node.srv; sabotage != nil {
		time.Sleep(time.Microsecond) // which passes only once the server has done all that it can
		srv.mu.Lock()
		sabotage(&srv.disk)
		srv.mu.Unlock()
	}
	for range commands {
		if reply, err = c.read(); err != nil {
			return "", err
		}
	}
	if c.node.dead.Load() {
		return "", errSimCrash
	}
	return reply, nil
}

func (c *simConn) read() (string, error) {
	line, err := c.replies.ReadString('\n')
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(line[1:])
	n, _ := strconv.Atoi(text)
	switch {
	case line[0] == '-':
		code, _, _ := strings.Cut(text, " ")
		if code == "ERR" {
			code = text
		}
		return "-" + code, nil
	case line[0] != '$' && line[0] != '*':
		return text, nil
	case n < 0:
		return "nil", nil
	case line[0] == '$':
		b := make([]byte, n+2)
		_, err := io.ReadFull(c.replies, b)
		return string(b[:n]), err
	}
	items := make([]string, n)
	for i := range items {
		if items[i], err = c.read(); err != nil {
			return "", err
		}
	}
	return "[" + strings.Join(items, " ") + "]", nil
}

// A simClient has one operation under way at a time.
type simClient struct {
	sim      *simulation
	id       int
	rng      *rand.Rand
	patience time.Duration
	loyal    bool // it stays with a node that has gone silent, until that refuses it
	watcher  bool // it only reads

	node *simNode
	conn *simConn
}

// startClients returns a function that stops them, and waits for that.
func (s *simulation) startClients(rng *rand.Rand) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for id, c := range []*simClient{
		{patience: 250 * time.Millisecond},
		{patience: 500 * time.Millisecond},
		{patience: time.Second},
		{patience: 4 * time.Second},
		{patience: 500 * time.Millisecond, loyal: true},
		{patience: 500 * time.Millisecond, loyal: true, watcher: true},
	} {
		c.sim, c.id, c.rng = s, id+1, forkRand(rng)
		running.Go(func() {
			defer c.hangUp()
			for ctx.Err() == nil {
				if c.perform(s.history.invent(c.rng, c.watcher)) != nil {
					time.Sleep(50 * time.Millisecond)
				}
				time.Sleep(randomOf(c.rng, 0, randomSpan(c.rng, 0, 100*time.Millisecond)))
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (c *simClient) hangUp() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}

// connect asks any node for the leader, as a client of Sentinel does.
func (c *simClient) connect() (err error) {
	if c.node == nil {
		nodes := c.sim.allNodes()
		reply, err := randomOf(c.rng, nodes...).ask([]string{"SENTINEL", "GET-MASTER-ADDR-BY-NAME", "zdelay"})
		named := strings.ReplaceAll(strings.Trim(reply, "[]"), " ", ":")
		i := slices.IndexFunc(nodes, func(n *simNode) bool { return simClientAddr(n.id) == named })
		if i < 0 {
			return errors.Join(err, errors.New("no leader is known"))
		}
		c.node = nodes[i]
	}
	switch {
	case c.node.dead.Load(), c.node.shunned.Load() && !c.watcher:
		err = errors.New("the leader is out of reach")
	case c.conn == nil:
		c.conn, err = c.node.dial()
	}
	if err != nil {
		c.hangUp()
		c.node = nil
	}
	return err
}

// perform tries an operation once and records it. It returns nil if that got an answer.
func (c *simClient) perform(key *simKey, op simOp) error {
	if err := c.connect(); err != nil {
		return err
	}
	s, commands := c.sim, [][]string(op)
	if len(op) > 1 {
		commands = slices.Concat([][]string{{"MULTI"}}, op, [][]string{{"EXEC"}})
	}
	call, began := s.history.clock.Add(1), s.trace.now()
	reply, err := c.conn.exchange(c.patience, commands)
	record := simRecord{op: op, reply: reply, client: c.id, node: c.node.id, call: call, began: began, ended: s.trace.now()}
	switch {
	case err != nil:
		if c.hangUp(); !c.loyal {
			c.node = nil
		}
		if !op.onlyReads() {
			record.reply = simUnknown
			s.history.record(key, record)
			s.tally.add(simOpen, 1)
		}
		return err
	case slices.Contains([]string{"-READONLY", "-CLUSTERDOWN", "-LOADING", "-EXECABORT"}, reply):
		// It is left out of the history, so any effect that it had is a fault.
		c.hangUp()
		c.node = nil
		s.tally.add(simRefused, 1)
		return errors.New(reply)
	case reply == "-STALE":
		s.tally.add(simStale, 1)
	case reply == "1" && op[0][0] == "DQ.ACK":
		s.tally.add(simAcked, 1)
	}
	s.history.record(key, record)
	s.tally.add(simAnswered, 1)
	return nil
}

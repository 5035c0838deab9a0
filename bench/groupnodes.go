package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
)

const groupSize = 3

// A group is the servers that hold one copy each of the same data. They all run on both cores.
type group struct {
	bed       *testbed
	program   program
	nodes     []*server
	settings  [][]string // of each node
	leader    *server
	needsWait bool // a write is on a majority's disks only after WAITAOF
}

func (b *testbed) newGroup(p program, name string) *group {
	p.name, p.bothCores = name, true
	return &group{bed: b, program: p}
}

func (b *testbed) startSingleNode(ctx context.Context) (*group, error) {
	g := b.newGroup(b.programs[0], "one node")
	return g, g.add(ctx)
}

func (b *testbed) startRedisGroup(ctx context.Context) (*group, error) {
	g := b.newGroup(b.programs[1], "three Redis")
	g.needsWait = true
	if err := g.add(ctx, "--repl-diskless-sync-delay", "0"); err != nil {
		return nil, err
	}
	for range groupSize - 1 {
		if err := g.add(ctx, "--replicaof", loopback, g.leader.port); err != nil {
			return nil, err
		}
	}
	// A replica counts only once it is in sync, and has rewritten its log.
	_, err := g.leader.client.do("ZADD", zsetKey, "0", memberName(0))
	if err == nil {
		_, err = g.leader.client.list("WAITAOF", "1", strconv.Itoa(groupSize-1), "0")
	}
	if err != nil {
		return nil, g.failed("waiting for the replicas", err)
	}
	return g, nil
}

func (b *testbed) startRaftGroup(ctx context.Context) (*group, error) {
	var ports, peers []string
	for len(ports) < groupSize {
		port, err := freePort()
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ports, port) {
			ports = append(ports, port)
			peers = append(peers, fmt.Sprintf("%d=%s", len(ports), net.JoinHostPort(loopback, port)))
		}
	}
	g := b.newGroup(b.programs[0], "three nodes")
	for i := range groupSize {
		if err := g.add(ctx, "--raft-id", strconv.Itoa(i+1), "--raft-peers", strings.Join(peers, ",")); err != nil {
			return nil, err
		}
	}
	if err := g.awaitVoters(ctx); err != nil {
		return nil, g.failed("electing", err)
	}
	return g, nil
}

// add starts another node, or stops the group if it cannot. The first is the leader until another is found.
func (g *group) add(ctx context.Context, settings ...string) error {
	settings = append(withLog("always"), settings...)
	s, err := g.bed.startServer(ctx, g.program, settings)
	if err != nil {
		g.stop()
		return err
	}
	g.nodes, g.settings = append(g.nodes, s), append(g.settings, settings)
	g.leader = g.nodes[0]
	return nil
}

// restart starts a node again in its folder, once it has been halted.
func (g *group) restart(ctx context.Context, old *server) (*server, error) {
	i := slices.Index(g.nodes, old)
	s, err := g.bed.startServerIn(ctx, g.program, old.dir, g.settings[i])
	if err == nil {
		g.nodes[i] = s
	}
	return s, err
}

func (g *group) followers() []*server {
	return slices.DeleteFunc(slices.Clone(g.nodes), func(s *server) bool { return s == g.leader })
}

func (g *group) stop() {
	for _, s := range g.nodes {
		s.stop()
	}
}

// failed stops the group, and adds every node's log to err.
func (g *group) failed(doing string, err error) error {
	g.stop()
	err = fmt.Errorf("%s: %s: %w", g.program.name, doing, err)
	for i, s := range g.nodes {
		err = fmt.Errorf("%w\n\nnode %d's log:\n%s", err, i+1, s.lastWords())
	}
	return err
}

func (g *group) fill(ctx context.Context, members int) error {
	if err := fillLogged(g.leader, members, randomScores(members)); err != nil {
		return err
	}
	return g.settle(ctx)
}

// settle waits until every follower has come as far as the leader is now.
func (g *group) settle(ctx context.Context) error {
	for _, s := range g.followers() {
		want, err := g.leader.client.info("replication", "master_repl_offset")
		if err != nil {
			return err
		}
		err = poll(ctx, func() (bool, error) {
			got, err := s.client.info("replication", "master_repl_offset")
			return err == nil && got[0] >= want[0], err
		})
		if err != nil {
			return fmt.Errorf("waiting for a follower: %w", err)
		}
	}
	return nil
}

// awaitVoters waits until one node leads and the rest follow it with a vote. It
// renews the nodes' connections, which a change of leader may have closed.
func (g *group) awaitVoters(ctx context.Context) error {
	return retry(ctx, func() (bool, error) {
		states := map[string]int{}
		for _, s := range g.nodes {
			c, err := s.dial(ctx)
			if err != nil {
				return false, err
			}
			s.client.close()
			s.client = c
			text, err := c.do("INFO", "replication")
			if err != nil {
				return false, err
			}
			state, _ := field(text, "raft_state")
			voters, _ := field(text, "raft_voters")
			if voters == strconv.Itoa(groupSize) {
				states[state]++
			}
			if state == "leader" {
				g.leader = s
			}
		}
		return states["leader"] == 1 && states["follower"] == groupSize-1, nil
	})
}

// retry is poll for a group in flux, whose nodes may refuse a command or hang up.
func retry(ctx context.Context, done func() (bool, error)) error {
	var refusal error
	err := poll(ctx, func() (bool, error) {
		ok, err := done()
		if refusal = nil; isRefusal(err) {
			refusal = err
			return false, nil
		}
		return ok, err
	})
	return errors.Join(err, refusal)
}

// isRefusal does not cover a failure to connect, since a node that is up always listens.
func isRefusal(err error) bool {
	if err == nil {
		return false
	}
	if op := new(net.OpError); errors.As(err, &op) {
		return op.Op != "dial" && !op.Timeout()
	}
	return errors.Is(err, io.EOF) || slices.ContainsFunc([]string{"READONLY", "CLUSTERDOWN", "LOADING"}, func(code string) bool {
		return strings.Contains(err.Error(), "error reply: "+code)
	})
}

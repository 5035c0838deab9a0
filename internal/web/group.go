package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

const notLeader = "This node is not the leader. Use the leader's dashboard"

var (
	errNoLeader = errors.New("this node knows of no leader, so nothing can be changed through it now")
	errDeposed  = errors.New("this node stopped leading before it could answer: an action may or may not have taken effect")
)

// A group is what this node knows of its group. It is blank for a user who may not run INFO.
type group struct {
	ID      int64    `json:"id"`
	State   string   `json:"state"`
	Term    int64    `json:"term"`
	Leader  int64    `json:"leader"` // 0 if there is none
	Members []member `json:"members"`
}

type member struct {
	ID     int64  `json:"id"`
	Client string `json:"client"` // empty until the member has been heard
	Voter  bool   `json:"voter"`
	Up     bool   `json:"up"`
	Lag    int64  `json:"lag"` // in committed records
}

func newGroup(info map[string]string) *group {
	integer := func(text string) int64 {
		n, _ := strconv.ParseInt(text, 10, 64)
		return n
	}
	g := &group{
		ID: integer(info["raft_id"]), State: info["raft_state"], Term: integer(info["raft_term"]),
		Leader: integer(info["raft_leader_id"]), Members: []member{},
	}
	for n := 0; info["raft_member"+strconv.Itoa(n)] != ""; n++ {
		fields := map[string]string{}
		for field := range strings.SplitSeq(info["raft_member"+strconv.Itoa(n)], ",") {
			name, value, _ := strings.Cut(field, "=")
			fields[name] = value
		}
		g.Members = append(g.Members, member{
			ID: integer(fields["id"]), Client: fields["client"], Voter: fields["voter"] == "1", Up: fields["up"] == "1",
			Lag: max(integer(info["raft_commit_index"])-integer(fields["index"]), 0),
		})
	}
	return g
}

// read lets a follower answer, from a copy that may be stale.
func (s *Server) read(run endpoint) clientHandler {
	return s.inRole(run, func(ctx context.Context, c *call) error {
		_ = c.conn.ReadOnly(ctx).Err() // a user who may not is still served by the leader
		return nil
	})
}

// write has any node but the leader refuse at once, rather than wait for an election.
func (s *Server) write(run endpoint) clientHandler {
	return s.inRole(run, func(ctx context.Context, c *call) error {
		info, _ := c.info(ctx, "replication") // a user who may not ask gets the command's own refusal
		return newGroup(info).requireLeader()
	})
}

// inRole is api, with a step that comes first in a group.
func (s *Server) inRole(run endpoint, prepare func(context.Context, *call) error) clientHandler {
	if !s.inGroup {
		return s.api(run)
	}
	return s.api(func(ctx context.Context, c *call) (any, error) {
		if err := prepare(ctx, c); err != nil {
			return nil, err
		}
		result, err := run(ctx, c)
		switch {
		case redis.HasErrorPrefix(err, "READONLY"):
			err = requestError{http.StatusServiceUnavailable, notLeader + "."}
		case errors.Is(err, io.EOF):
			err = errDeposed
		}
		return result, err
	})
}

// requireLeader says where to go, if the node is known not to be the leader.
func (g *group) requireLeader() error {
	if g.State == "" || g.State == "leader" {
		return nil
	}
	for _, m := range g.Members {
		if m.ID == g.Leader {
			message := fmt.Sprintf("%s: it is node %d, which serves clients at %s.", notLeader, m.ID, m.Client)
			return requestError{http.StatusServiceUnavailable, message}
		}
	}
	return errNoLeader
}

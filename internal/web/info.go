package web

import (
	"context"
	"net/http"
	"strings"
)

type description struct {
	User      string            `json:"user"`
	Databases int               `json:"databases"`
	Info      map[string]string `json:"info"` // null for a user who may not run INFO
}

// describe supplies the page's header.
func (s *Server) describe(ctx context.Context, c *call) (any, error) {
	d := description{User: c.user, Databases: s.databases}
	text, err := c.conn.Info(ctx, "server", "memory", "replication", "keyspace").Result()
	if err != nil {
		if statusOf(err) == http.StatusForbidden {
			return d, nil
		}
		return nil, err
	}
	d.Info = map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			d.Info[name] = value
		}
	}
	return d, nil
}

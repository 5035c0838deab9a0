package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A testbed is what every suite measures with: the programs and the cores.
type testbed struct {
	options
	machine   machine
	programs  []program // zdelay, then its peers
	benchmark program   // redis-benchmark
	scratch   string
	progress  *log.Logger
}

type machine struct {
	description            string
	serverCore, clientCore int
}

func newTestbed(ctx context.Context, opts options, progress io.Writer) (*testbed, error) {
	m, err := inspectMachine()
	if err != nil {
		return nil, err
	}
	parent, err := filepath.Abs(opts.dir)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(parent, "zdelay-bench-")
	if err != nil {
		return nil, fmt.Errorf("-dir: %w", err)
	}
	b := &testbed{options: opts, machine: m, scratch: scratch, progress: log.New(progress, "", 0)}
	if err := b.findPrograms(ctx); err != nil {
		return nil, errors.Join(err, b.close())
	}
	// This process is a client too. It is pinned last, so that the build had every core.
	if err := pinSelf(m.clientCore); err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

func (b *testbed) close() error { return os.RemoveAll(b.scratch) }

// newFolder makes an empty folder for a server of p.
func (b *testbed) newFolder(p program) (string, error) { return os.MkdirTemp(b.scratch, p.name+"-") }

// eachRound calls measure once a round with a fresh server of each program.
func (b *testbed) eachRound(ctx context.Context, settings []string, measure func(round int, servers []*server) error) error {
	for round := range b.rounds {
		b.progress.Printf("round %d of %d", round+1, b.rounds)
		err := b.withServers(ctx, settings, func(servers []*server) error { return measure(round, inTurn(servers, round)) })
		if err != nil {
			return err
		}
	}
	return nil
}

// withServers calls work with a fresh server of each program.
func (b *testbed) withServers(ctx context.Context, settings []string, work func([]*server) error) error {
	var servers []*server
	for _, p := range b.programs {
		s, err := b.startServer(ctx, p, settings)
		if err != nil {
			return err
		}
		defer s.stop()
		servers = append(servers, s)
	}
	return work(servers)
}

// withZdelay calls work with a fresh zdelay.
func (b *testbed) withZdelay(ctx context.Context, doing string, work func(*server) error) error {
	s, err := b.startServer(ctx, b.programs[0], noPersistence())
	if err != nil {
		return err
	}
	defer s.stop()
	if err := work(s); err != nil {
		return s.failed(doing, err)
	}
	return nil
}

// inTurn puts a different item first in each round, so that none gains from its position.
func inTurn[T any](items []T, round int) []T {
	first := round % len(items)
	return slices.Concat(items[first:], items[:first])
}

// describe lists the hardware and the versions in Markdown.
func (b *testbed) describe() string {
	var s strings.Builder
	fmt.Fprintf(&s, "- Machine: %s\n", b.machine.description)
	fmt.Fprintf(&s, "- Servers on core %d, clients on core %d\n", b.machine.serverCore, b.machine.clientCore)
	s.WriteString("- A cell is the median of the rounds, with the lowest and highest in brackets\n")
	for _, p := range b.programs {
		fmt.Fprintf(&s, "- %s: `%s`\n", p.name, p.version)
	}
	fmt.Fprintf(&s, "- %s: `%s`\n", b.benchmark.name, b.benchmark.version)
	if b.zdelay == "" {
		fmt.Fprintf(&s, "- Built with %s\n", runtime.Version())
	}
	return s.String()
}

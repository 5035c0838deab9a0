package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const restartRow = "restart"

// A savedSet is a folder from which a program loads the set.
type savedSet struct {
	program  program
	dir      string
	settings []string
}

// measureRestarts halts s, a zdelay that holds the set, and times it and Redis as they start with that set.
func (b *testbed) measureRestarts(ctx context.Context, s *server, set string) (*table, error) {
	t := b.newTable("Seconds from the start of the process to the first PONG, "+set, cost, 2)
	if !b.only.MatchString(restartRow) {
		return t, nil
	}
	zdelay, redis := b.programs[0], b.programs[1]
	t.programs = []program{zdelay, redis}
	t.targets[restartRow] = 1
	t.note = fmt.Sprintf("Rounds of the restart: %d.", b.restarts)

	redisDir, err := b.newFolder(redis)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(redisDir)
	ours, theirs := savedSet{zdelay, s.dir, withLog("everysec")}, savedSet{redis, redisDir, noPersistence()}

	if err := takeSnapshot(ctx, s); err != nil {
		return nil, s.failed("saving", err)
	}
	b.progress.Print("  copying the set to Redis")
	if err := b.exportSet(ctx, s, filepath.Join(redisDir, "dump.rdb")); err != nil {
		return nil, s.failed("exporting", err)
	}
	s.halt()
	// Redis writes a set in the order that it loads fastest, so it is timed on a file of its own.
	peer, _, err := b.startWithSet(ctx, theirs)
	if err != nil {
		return nil, err
	}
	if err := takeSnapshot(ctx, peer); err != nil {
		return nil, peer.failed("saving", err)
	}
	peer.halt()
	for round := range b.restarts {
		for _, saved := range inTurn([]savedSet{ours, theirs}, round) {
			restarted, took, err := b.startWithSet(ctx, saved)
			if err != nil {
				return nil, err
			}
			restarted.halt()
			b.progress.Printf("  %s %-7s %.2f s", restartRow, restarted.name, took.Seconds())
			t.add(restartRow, restarted.name, took.Seconds())
		}
	}
	return t, nil
}

func (b *testbed) exportSet(ctx context.Context, s *server, file string) error {
	cli, err := findProgram(ctx, "Client", "redis-cli", filepath.Dir(b.benchmark.path))
	if err != nil {
		return fmt.Errorf("%w; redis-cli must be beside redis-server", err)
	}
	ctx, cancel := withDiskTimeout(ctx)
	defer cancel()
	cmd := exec.CommandContext(ctx, cli.path, "-h", loopback, "-p", s.port, "--rdb", file)
	if _, err := runToEnd(cmd, b.machine.clientCore); err != nil {
		return fmt.Errorf("redis-cli --rdb: %w", errors.Join(context.Cause(ctx), err))
	}
	return nil
}

// startWithSet also returns the time from the start of the process until it answered PING.
func (b *testbed) startWithSet(ctx context.Context, saved savedSet) (*server, time.Duration, error) {
	if err := warmCache(saved.dir); err != nil {
		return nil, 0, err
	}
	start := time.Now()
	s, err := b.startServerIn(ctx, saved.program, saved.dir, saved.settings)
	if err != nil {
		return nil, 0, err
	}
	err = awaitLoaded(ctx, s)
	took := time.Since(start)
	if err == nil {
		err = checkZSet(s, b.snapshotMembers)
	}
	if err != nil {
		return nil, 0, s.failed(restartRow, err)
	}
	return s, took, nil
}

func awaitLoaded(ctx context.Context, s *server) error {
	return poll(ctx, func() (bool, error) {
		_, err := s.client.do("PING")
		if err != nil && strings.Contains(err.Error(), "LOADING") {
			return false, nil
		}
		return true, err
	})
}

// warmCache reads every file under dir. Redis drops its dump from the page
// cache, and would otherwise be the only one to wait for the disk.
func warmCache(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, f)
		return errors.Join(err, f.Close())
	})
}

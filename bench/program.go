package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type program struct {
	name      string // as shown in the report
	path      string // absolute, since a server runs in a folder of its own
	version   string
	bothCores bool // it runs on the client's core as well as the server's
}

func (b *testbed) findPrograms(ctx context.Context) error {
	redis, err := findProgram(ctx, "Redis", "redis-server", b.redis)
	if err != nil {
		return fmt.Errorf("%w; give -redis the path of redis-server or its folder", err)
	}
	valkey, err := findProgram(ctx, "Valkey", "valkey-server", b.valkey)
	if err != nil {
		return fmt.Errorf("%w; give -valkey the path of valkey-server or its folder", err)
	}
	b.benchmark, err = findProgram(ctx, "Client", "redis-benchmark", filepath.Dir(redis.path))
	if err != nil {
		return fmt.Errorf("%w; redis-benchmark must be beside redis-server", err)
	}
	path := b.zdelay
	if path == "" {
		path = filepath.Join(b.scratch, "zdelay")
		build := exec.CommandContext(ctx, "go", "build", "-o", path, "github.com/zdelay/zdelay/cmd/zdelay")
		build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOTMPDIR="+b.scratch)
		if _, err := runToEnd(build); err != nil {
			return fmt.Errorf("building zdelay: %w", err)
		}
	}
	zdelay, err := findProgram(ctx, "zdelay", "zdelay", path)
	if err != nil {
		return err
	}
	b.programs = []program{zdelay, redis, valkey}
	return nil
}

// findProgram takes where to be the program itself, the folder that holds
// file, or empty to search $PATH for file.
func findProgram(ctx context.Context, name, file, where string) (program, error) {
	path, err := locate(file, where)
	if err != nil {
		return program{}, fmt.Errorf("cannot find %s: %w", file, err)
	}
	return identify(ctx, name, path, "--version")
}

func identify(ctx context.Context, name, path, versionFlag string) (program, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	out, err := runToEnd(exec.CommandContext(ctx, path, versionFlag))
	if err != nil {
		return program{}, fmt.Errorf("%s %s: %w", path, versionFlag, err)
	}
	version, _, _ := strings.Cut(strings.TrimSpace(out), "\n")
	return program{name: name, path: path, version: version}, nil
}

func locate(file, where string) (string, error) {
	if where == "" {
		return exec.LookPath(file)
	}
	path, err := filepath.Abs(where)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, file)
	}
	return exec.LookPath(path)
}

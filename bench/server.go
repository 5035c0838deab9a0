package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"time"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 10 * time.Second
)

// A server is a running program, with a connection for loading and checking it.
type server struct {
	*process
	name   string
	port   string
	client *client
	kill   context.CancelFunc
}

func noPersistence() []string { return []string{"--save", "", "--appendonly", "no"} }

// startServer starts p on the server core, in an empty folder, and waits until it answers.
func (b *testbed) startServer(ctx context.Context, p program, settings []string) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(b.scratch, p.name+"-")
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, p.path, append([]string{"--bind", loopback, "--port", port}, settings...)...)
	cmd.Dir = dir
	proc, err := startProcess(cmd, b.machine.serverCore)
	if err != nil {
		kill()
		return nil, fmt.Errorf("starting %s: %w", p.name, err)
	}
	s := &server{process: proc, name: p.name, port: port, kill: kill}
	if err := s.connect(ctx); err != nil {
		return nil, s.failed("starting", err)
	}
	return s, nil
}

func (s *server) connect(ctx context.Context) error {
	deadline := time.Now().Add(startTimeout)
	for {
		var err error
		if s.client, err = dial(ctx, net.JoinHostPort(loopback, s.port)); err == nil {
			break
		}
		if s.hasExited() {
			return errors.New("it exited before it listened")
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("not listening after %v: %w", startTimeout, err)
		}
		time.Sleep(5 * time.Millisecond)
	}
	// Another server may have taken the port since freePort let go of it.
	pid, err := s.client.info("server", "process_id")
	if err == nil && pid[0] != int64(s.pid) {
		err = fmt.Errorf("port %s is served by process %d, not %d", s.port, pid[0], s.pid)
	}
	return err
}

// stop kills the server and waits for it. It may be called more than once.
func (s *server) stop() {
	if s.client != nil {
		s.client.close()
	}
	s.kill()
	<-s.exited
}

// failed stops the server, and adds its name and its log to err.
func (s *server) failed(doing string, err error) error {
	s.stop()
	err = fmt.Errorf("%s: %s: %w", s.name, doing, err)
	if words := s.lastWords(); words != "" {
		err = fmt.Errorf("%w\n\n%s's log:\n%s", err, s.name, words)
	}
	return err
}

func freePort() (string, error) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return "", err
	}
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port), l.Close()
}

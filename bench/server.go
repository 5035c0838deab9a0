package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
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
	dir    string // its working directory, which holds all that it writes
	client *client
	kill   context.CancelFunc
}

func noPersistence() []string { return []string{"--save", "", "--appendonly", "no"} }

// withLog turns the log on. Automatic rewrites are off, since one would fall on a measurement by chance.
func withLog(fsync string) []string {
	return []string{"--save", "", "--appendonly", "yes", "--appendfsync", fsync, "--auto-aof-rewrite-percentage", "0"}
}

// startServer starts p on the server core, in an empty folder, and waits until it answers.
func (b *testbed) startServer(ctx context.Context, p program, settings []string) (*server, error) {
	dir, err := b.newFolder(p)
	if err != nil {
		return nil, err
	}
	return b.startServerIn(ctx, p, dir, settings)
}

// startServerIn is startServer in a folder that may hold data. The server may still be loading it.
func (b *testbed) startServerIn(ctx context.Context, p program, dir string, settings []string) (*server, error) {
	args := func(port string) []string { return append([]string{"--bind", loopback, "--port", port}, settings...) }
	return b.launch(ctx, p, dir, args, askInfoForPID)
}

// A pidQuery asks a server for its process id, in the server's own protocol.
type pidQuery func(*client) (int64, error)

func askInfoForPID(c *client) (int64, error) {
	pid, err := c.info("server", "process_id")
	if err != nil {
		return 0, err
	}
	return pid[0], nil
}

func (b *testbed) launch(ctx context.Context, p program, dir string, args func(port string) []string, ask pidQuery,
) (*server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, p.path, args(port)...)
	cmd.Dir = dir
	cores := []int{b.machine.serverCore}
	if p.bothCores {
		cores = append(cores, b.machine.clientCore)
	}
	proc, err := startProcess(cmd, cores...)
	if err != nil {
		kill()
		return nil, fmt.Errorf("starting %s: %w", p.name, err)
	}
	s := &server{process: proc, name: p.name, port: port, dir: dir, kill: kill}
	if err := s.connect(ctx, ask); err != nil {
		return nil, s.failed("starting", err)
	}
	return s, nil
}

func (s *server) connect(ctx context.Context, ask pidQuery) error {
	deadline := time.Now().Add(startTimeout)
	for {
		var err error
		if s.client, err = s.dial(ctx); err == nil {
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
	pid, err := ask(s.client)
	if err == nil && pid != int64(s.pid) {
		err = fmt.Errorf("port %s is served by process %d, not %d", s.port, pid, s.pid)
	}
	return err
}

func (s *server) dial(ctx context.Context) (*client, error) {
	return dial(ctx, net.JoinHostPort(loopback, s.port))
}

// dialMany returns n connections that the server has accepted and answered on.
func (s *server) dialMany(ctx context.Context, n int) ([]*client, error) {
	var clients []*client
	for range n {
		c, err := s.dial(ctx)
		if err == nil {
			clients = append(clients, c)
			_, err = c.do("PING")
		}
		if err != nil {
			closeAll(clients)
			return nil, err
		}
	}
	return clients, nil
}

func closeAll(clients []*client) {
	for _, c := range clients {
		c.close()
	}
}

// withClients is runClients on n new connections.
func (s *server) withClients(ctx context.Context, n int, work func(i int, c *client) error) error {
	var clients []*client
	defer func() { closeAll(clients) }()
	for range n {
		c, err := s.dial(ctx)
		if err != nil {
			return err
		}
		clients = append(clients, c)
	}
	return runClients(ctx, clients, work)
}

// runClients runs work on every client at once. The first failure, or
// the end of ctx, closes them all, so that none is left blocked.
func runClients(ctx context.Context, clients []*client, work func(i int, c *client) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { closeAll(clients) })()
	var running sync.WaitGroup
	for i, c := range clients {
		running.Go(func() {
			if err := work(i, c); err != nil {
				cancel(err)
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

// stop halts the server and removes its folder, which the kernel would otherwise write out during a later measurement.
func (s *server) stop() {
	s.halt()
	_ = os.RemoveAll(s.dir) // closing the testbed tries again, and reports a failure
}

// halt kills the server and waits for it. It may be called more than once.
func (s *server) halt() {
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

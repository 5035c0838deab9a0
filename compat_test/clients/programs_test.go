package clients

import (
	"context"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"
)

// TestPrograms runs the clients of other languages. Each program makes its own assertions.
func TestPrograms(t *testing.T) {
	t.Parallel()
	for _, p := range []struct{ name, interpreter, file string }{
		{"Sidekiq", "ruby", "ruby/sidekiq_test.rb"},
		{"BullMQ", "node", "node/bullmq.test.js"},
		{"RSMQ", "node", "node/rsmq.test.js"},
		{"ioredis", "node", "node/ioredis.test.js"},
		{"node-redis", "node", "node/node-redis.test.js"},
	} {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			_, port, err := net.SplitHostPort(startServer(t))
			check(t, err)
			runProgram(t, p.interpreter, p.file, port)
		})
	}
}

func runProgram(t *testing.T, interpreter, file, port string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	program := exec.CommandContext(ctx, interpreter, file)
	program.Env = append(os.Environ(), "PORT="+port)
	// A signal that can be caught lets the program stop its own children.
	program.Cancel = func() error { return program.Process.Signal(os.Interrupt) }
	program.WaitDelay = 5 * time.Second
	if out, err := program.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", file, err, out)
	}
}

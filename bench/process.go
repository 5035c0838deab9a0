package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
)

// A process is a running program. Its output and err may be read once exited is closed.
type process struct {
	pid            int
	exited         chan struct{}
	stdout, stderr strings.Builder
	err            error
}

// startProcess starts cmd, which must come from exec.CommandContext, on the given
// cores, if any. It and its children are killed when its context ends.
func startProcess(cmd *exec.Cmd, cores ...int) (*process, error) {
	p := &process{exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	started := make(chan error)
	go func() {
		// A child inherits its affinity from the thread that starts it, so it is
		// pinned before it can start threads of its own. The thread stays locked,
		// and ends with this goroutine.
		runtime.LockOSThread()
		defer close(p.exited)
		if err := startPinned(cmd, cores); err != nil {
			started <- err
			return
		}
		p.pid = cmd.Process.Pid
		started <- nil
		p.err = cmd.Wait()
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// runToEnd runs cmd as startProcess does, and returns its standard output.
func runToEnd(cmd *exec.Cmd, cores ...int) (string, error) {
	p, err := startProcess(cmd, cores...)
	if err != nil {
		return "", err
	}
	<-p.exited
	if p.err != nil {
		return "", fmt.Errorf("%w\n%s", p.err, p.lastWords())
	}
	return p.stdout.String(), nil
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// lastWords returns what the process printed, for an error message.
func (p *process) lastWords() string {
	return strings.TrimSpace(p.stdout.String() + p.stderr.String())
}

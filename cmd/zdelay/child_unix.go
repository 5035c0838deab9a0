//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

// stopGently has the end of cmd's context send SIGTERM. It keeps the terminal's Ctrl-C from the child, for which a
// second signal means to end at once.
func stopGently(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
}

//go:build !unix

package main

import "os/exec"

// stopGently has no signal to send here, so the child is killed. It has synced all that it acknowledged.
func stopGently(*exec.Cmd) {}

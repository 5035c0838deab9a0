//go:build !linux

package main

import (
	"errors"
	"net"
	"os/exec"
	"time"
)

var errNeedsLinux = errors.New("the benchmarks need Linux, to pin processes to cores and read their CPU time and memory")

func inspectMachine() (machine, error)   { return machine{}, errNeedsLinux }
func startPinned(*exec.Cmd, []int) error { return errNeedsLinux }
func serveFloor(string) error            { return errNeedsLinux }
func pinSelf(int) error                  { return errNeedsLinux }
func pauseProcess(int) error             { return errNeedsLinux }
func resumeProcess(int) error            { return errNeedsLinux }
func cpuTime(int) (time.Duration, error) { return 0, errNeedsLinux }
func residentBytes(int) (int64, error)   { return 0, errNeedsLinux }

func peakResidentBytes(int, func() error) (int64, error) { return 0, errNeedsLinux }
func stampArrivals(net.Conn) (stampedRead, error)        { return nil, errNeedsLinux }

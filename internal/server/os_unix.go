//go:build unix

package server

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

func addressUnavailable(err error) bool {
	return errors.Is(err, unix.EADDRNOTAVAIL) || errors.Is(err, unix.EAFNOSUPPORT) || errors.Is(err, unix.EPROTONOSUPPORT)
}

func connectionRefused(err error) bool { return errors.Is(err, unix.ECONNREFUSED) }

func cpuTime() (user, system time.Duration) {
	var usage unix.Rusage
	if unix.Getrusage(unix.RUSAGE_SELF, &usage) != nil {
		return 0, 0
	}
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}

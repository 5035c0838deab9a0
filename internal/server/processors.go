package server

import (
	"os"
	"runtime"
)

// spareProcessors gives each loop, the fsync and a snapshot one of the scheduler's processors, even on one core.
// A goroutine in a system call can keep its processor for 10 ms or more, and no loop must wait for that.
func (s *Server) spareProcessors() {
	if needed := s.cfg.IOThreads + 2; os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < needed {
		runtime.GOMAXPROCS(needed)
	}
}

// mayHoldProcessors reports whether the loops can keep their processors while they wait, and still leave one for
// each other and for TLS clients.
func (s *Server) mayHoldProcessors(tls bool) bool {
	needed := s.cfg.IOThreads
	if tls {
		needed++
	}
	return runtime.GOMAXPROCS(0) >= needed
}

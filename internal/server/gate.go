package server

import "slices"

// A gate holds replies back until all that they may show is durable. That goes for reads too, or a client could act
// on a write that a power cut then undoes. It is guarded by the server's lock.
type gate struct {
	required uint64 // the log index that replies made so far must wait for
	durable  uint64
	waiting  []*session
}

// A hold is a stretch of a session's output that waits for a log index.
type hold struct {
	index uint64
	bytes int
}

// advance wakes the sessions that may now have something to write.
func (g *gate) advance(durable uint64) {
	g.durable = max(g.durable, durable)
	g.waiting = slices.DeleteFunc(g.waiting, func(s *session) bool {
		if len(s.holds) > 0 && s.holds[0].index > g.durable {
			return false
		}
		s.wakeFromGate()
		return true
	})
}

// reset starts a new era. The sessions that were waiting find that theirs is over.
func (g *gate) reset() {
	for _, s := range g.waiting {
		s.wakeFromGate()
	}
	*g = gate{}
}

func (s *session) wakeFromGate() {
	s.atGate = false
	if s.phase != aborted {
		s.link.Wake()
	}
}

// queue adds replies to the output, where they stay until passGate.
func (s *session) queue(replies []byte) {
	if s.out.held == 0 {
		s.era = s.srv.disk.era
	}
	s.unstamped += len(replies)
	s.out.push(s.pool, replies)
}

// passGate follows a commit, and lets out the replies whose time has come.
func (s *session) passGate() {
	g := &s.srv.disk.gate
	switch {
	case s.out.held == 0:
		return
	case s.era != s.srv.disk.era:
		s.abort()
		return
	case g.required <= g.durable:
		s.out.held, s.unstamped, s.holds = 0, 0, s.holds[:0]
		return
	case s.unstamped > 0:
		s.holds, s.unstamped = append(s.holds, hold{g.required, s.unstamped}), 0
	}
	passed := 0
	for ; passed < len(s.holds) && s.holds[passed].index <= g.durable; passed++ {
		s.out.held -= s.holds[passed].bytes
	}
	if s.holds = slices.Delete(s.holds, 0, passed); len(s.holds) > 0 && !s.atGate {
		s.atGate = true
		g.waiting = append(g.waiting, s)
	}
}

package server

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

const hangUpEvents = unix.EPOLLRDHUP | unix.EPOLLHUP | unix.EPOLLERR

// loop is the epoll driver: one goroutine that serves its connections in rounds and never blocks between waits.
// It shares only the Server with others, and takes its lock for no longer than a connection's turn or a commit.
type loop struct {
	srv      *Server
	poller   *poller
	alarm    *timerfdAlarm
	acceptor acceptor
	done     chan struct{}

	// Owned by the loop's goroutine.
	conns     []*epollConn // by descriptor
	open      int
	readBuf   []byte
	pool      bufferPool
	backlog   []*epollConn // have commands left over for the next round
	committed []*epollConn // are to be flushed in this round
	lingering []*epollConn // in order of their deadlines
	giveUpAt  time.Time    // set once the loop is shutting down

	// Guarded by the server's lock.
	touched    []*epollConn // are to be collected at the next commit
	willCommit bool         // a commit is coming without a further interrupt
	deadline   time.Time    // of the shutdown, once it has been asked for
}

func newEpollDriver(srv *Server, listeners []net.Listener, dedicated bool) (driver, error) {
	p, err := newPoller(dedicated)
	if err != nil {
		return nil, err
	}
	alarm, err := newTimerfdAlarm(p)
	if err != nil {
		p.close()
		return nil, err
	}
	l := &loop{srv: srv, poller: p, alarm: alarm, done: make(chan struct{}), readBuf: make([]byte, turnBytes)}
	l.acceptor.loop = l
	if err := l.acceptor.adopt(listeners); err != nil {
		l.release()
		return nil, err
	}
	srv.alarm = alarm
	return l, nil
}

func (l *loop) start() { go l.run() }

func (l *loop) drain(deadline time.Time) {
	l.srv.mu.Lock()
	l.deadline = deadline
	l.requestCommit()
	l.srv.mu.Unlock()
	<-l.done
	l.release()
}

func (l *loop) release() {
	l.acceptor.close()
	l.alarm.close()
	l.poller.close()
}

func (l *loop) run() {
	defer close(l.done)
	for l.giveUpAt.IsZero() || l.open > 0 {
		events := l.poller.wait(l.timeout())
		l.noteHangUps(events)
		for _, event := range events {
			l.dispatch(int(event.Fd), event.Events)
		}
		l.runBacklog()
		l.commit()
		l.flush()
		l.expire()
	}
}

// lock takes the server's lock in the part of a round that comes before its commit.
func (l *loop) lock() {
	l.srv.mu.Lock()
	l.willCommit = true
}

func (l *loop) unlock() { l.srv.mu.Unlock() }

// requestCommit makes sure that the loop does not sleep before its next commit. The lock is held.
func (l *loop) requestCommit() {
	if !l.willCommit {
		l.willCommit = true
		l.poller.interrupt()
	}
}

func (l *loop) conn(fd int) *epollConn {
	if fd < len(l.conns) {
		return l.conns[fd]
	}
	return nil
}

// noteHangUps comes before any command of the round, which might otherwise hand a job to a client that has gone.
func (l *loop) noteHangUps(events []unix.EpollEvent) {
	for _, event := range events {
		if event.Events&hangUpEvents == 0 {
			continue
		}
		if c := l.conn(int(event.Fd)); c != nil && !c.hungUp {
			l.lock()
			c.hungUp = true
			c.leaveIfAbandoned()
			c.Wake()
			l.unlock()
		}
	}
}

func (l *loop) dispatch(fd int, events uint32) {
	if c := l.conn(fd); c != nil {
		// A connection with a backlog has its turn later in the round, and is not read until that is cleared.
		if !c.inBacklog {
			c.takeTurn(events&^unix.EPOLLOUT != 0)
		}
		return
	}
	if !l.acceptor.accept(fd) {
		l.lock()
		l.alarm.rang(fd)
		l.unlock()
	}
}

func (l *loop) runBacklog() {
	for _, c := range l.backlog {
		c.inBacklog = false
		if !c.closed {
			c.takeTurn(false)
		}
	}
	clear(l.backlog)
	l.backlog = l.backlog[:0]
}

// commit is the one point at which the round's work becomes final and its replies are released for writing.
func (l *loop) commit() {
	l.lock()
	defer l.unlock()
	l.srv.commit()
	if !l.giveUpAt.Equal(l.deadline) {
		l.giveUpAt = l.deadline
		l.acceptor.close()
		l.eachConn((*epollConn).Wake)
	}
	for i := 0; i < len(l.touched); i++ { // collecting one may wake another
		c := l.touched[i]
		c.collect()
		c.inTouched = false
		if c.backlogged() && !c.inBacklog {
			c.inBacklog = true
			l.backlog = append(l.backlog, c)
		}
	}
	l.committed, l.touched = l.touched, l.committed
	l.willCommit = false
}

func (l *loop) flush() {
	written := 0
	for _, c := range l.committed {
		if !c.closed {
			written += c.write()
			c.settle()
		}
	}
	l.srv.written.Add(int64(written))
	clear(l.committed)
	l.committed = l.committed[:0]
}

// nextExpiry returns the first of the transport's own deadlines, or the zero time. These are rare and need not be
// exact, so they use epoll's timeout.
func (l *loop) nextExpiry() time.Time {
	next := earlier(l.giveUpAt, l.acceptor.resumeAt)
	if len(l.lingering) > 0 {
		next = earlier(next, l.lingering[0].lingerUntil)
	}
	return next
}

func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// timeout returns how long the next wait may last, in milliseconds.
func (l *loop) timeout() int {
	if len(l.backlog) > 0 {
		return 0
	}
	next := l.nextExpiry()
	if next.IsZero() {
		return forever
	}
	return int(min(max(time.Until(next)+time.Millisecond, 0), time.Hour).Milliseconds())
}

func (l *loop) expire() {
	if l.nextExpiry().IsZero() {
		return
	}
	now := time.Now()
	l.acceptor.resumeIfDue(now)
	for len(l.lingering) > 0 && (l.lingering[0].closed || now.After(l.lingering[0].lingerUntil)) {
		l.lingering[0].close()
		l.lingering[0] = nil
		l.lingering = l.lingering[1:]
	}
	if !l.giveUpAt.IsZero() && now.After(l.giveUpAt) {
		l.eachConn((*epollConn).close)
	}
}

func (l *loop) eachConn(visit func(*epollConn)) {
	for _, c := range l.conns {
		if c != nil {
			visit(c)
		}
	}
}

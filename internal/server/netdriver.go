package server

import (
	"errors"
	"net"
	"sync"
	"time"
)

// netDriver serves any net.Listener, with two goroutines for each connection.
type netDriver struct {
	srv        *Server
	listeners  []net.Listener
	goroutines sync.WaitGroup

	// Guarded by the server's lock.
	conns map[*netConn]struct{}
	pool  bufferPool
}

func newNetDriver(srv *Server, listeners []net.Listener) *netDriver {
	return &netDriver{srv: srv, listeners: listeners, conns: map[*netConn]struct{}{}}
}

func (d *netDriver) start() {
	for _, l := range d.listeners {
		d.goroutines.Go(func() { d.accept(l) })
	}
}

func (d *netDriver) accept(l net.Listener) {
	var failures acceptLog
	for {
		conn, err := l.Accept()
		switch {
		case err == nil:
			d.open(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			failures.report(d.srv, err)
			select {
			case <-time.After(acceptPause):
			case <-d.srv.quit:
				return
			}
		}
	}
}

func (d *netDriver) open(conn net.Conn) {
	c := newNetConn(d.srv, &d.pool, conn)
	d.srv.mu.Lock()
	d.adopt(c)
	d.srv.mu.Unlock()
	d.goroutines.Go(func() { d.serve(c) })
}

// adopt makes c a client. The lock is held.
func (d *netDriver) adopt(c *netConn) {
	c.connect(c)
	d.conns[c] = struct{}{}
	if d.srv.stopping {
		c.Wake() // drain may have been past already
	}
}

func (d *netDriver) serve(c *netConn) {
	c.serve()
	d.srv.mu.Lock()
	defer d.srv.mu.Unlock()
	delete(d.conns, c)
	c.out.release(c.pool)
}

func (d *netDriver) drain(deadline time.Time) {
	closeListeners(d.listeners)
	d.eachConn((*netConn).Wake)

	gone := make(chan struct{})
	go func() {
		d.goroutines.Wait()
		close(gone)
	}()
	select {
	case <-gone:
	case <-time.After(time.Until(deadline)):
		d.eachConn((*netConn).giveUp)
		<-gone
	}
}

func (d *netDriver) eachConn(visit func(*netConn)) {
	d.srv.mu.Lock()
	defer d.srv.mu.Unlock()
	for c := range d.conns {
		visit(c)
	}
}

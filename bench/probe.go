package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"
)

const (
	noiseFloorRow = "idle server (noise floor)"
	holdupTarget  = 10 // milliseconds
)

// An exchange is a kind of command, which queue must make without allocating, and the bytes of its reply.
type exchange struct {
	queue func(*client)
	reply string
}

func ping() exchange {
	return exchange{func(c *client) { c.queue([]string{"PING"}) }, "+PONG\r\n"}
}

// A holdupTable shows how long a client that repeats one exchange is kept waiting.
type holdupTable struct {
	*table
	exchange exchange
}

func (o options) newHoldupTable(title string, e exchange) holdupTable {
	return holdupTable{o.newTable(title, reading, 2), e}
}

// watchIdle adds the noise floor: what the probe sees when the server has nothing else to do.
func (t holdupTable) watchIdle(ctx context.Context, s *server, window time.Duration) error {
	return t.watch(ctx, s, noiseFloorRow, func() error { return sleep(ctx, window) })
}

// watch probes s while event runs, and adds the round's figures to a row. The
// event should allocate little, since the garbage collector is off.
func (t holdupTable) watch(ctx context.Context, s *server, row string, event func() error) error {
	c, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	p, err := newProbe(c, t.exchange)
	if err != nil {
		return err
	}
	defer pauseCollector()()
	var over atomic.Bool
	eventErr := make(chan error)
	start := time.Now()
	go func() {
		err := event()
		over.Store(true)
		eventErr <- err
	}()
	waits, err := p.askUntil(&over)
	if err := errors.Join(err, <-eventErr); err != nil {
		return err
	}
	if row != noiseFloorRow {
		t.targets[row] = holdupTarget
	}
	t.add(row, "longest, ms", milliseconds(waits[len(waits)-1]))
	t.add(row, "99th percentile, ms", milliseconds(percentile(waits, 99)))
	t.add(row, "watched for, s", time.Since(start).Seconds())
	return nil
}

// A stampedRead reads from a connection, and returns when the kernel received the bytes.
type stampedRead func(buf []byte) (n int, arrived time.Time, err error)

var errNoStamp = errors.New("the kernel did not timestamp a reply")

// A probe ends each wait at the reply's arrival in the kernel. Time that this
// process spends on its other clients is therefore not blamed on the server.
type probe struct {
	client   *client
	read     stampedRead
	exchange exchange
	reply    []byte
}

func newProbe(c *client, e exchange) (*probe, error) {
	read, err := stampArrivals(c.conn)
	if err != nil {
		return nil, err
	}
	p := &probe{c, read, e, make([]byte, 256)}
	// Linux turns timestamps on a moment after it is asked.
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(time.Millisecond) {
		if _, err := p.ask(); !errors.Is(err, errNoStamp) || time.Now().After(deadline) {
			return p, err
		}
	}
}

// askUntil returns the waits, sorted. There is at least one.
func (p *probe) askUntil(over *atomic.Bool) ([]time.Duration, error) {
	var waits []time.Duration
	for len(waits) == 0 || !over.Load() {
		wait, err := p.ask()
		if err != nil {
			return nil, fmt.Errorf("probing: %w", err)
		}
		waits = append(waits, wait)
	}
	slices.Sort(waits)
	return waits, nil
}

func (p *probe) ask() (time.Duration, error) {
	if err := p.client.conn.SetDeadline(time.Now().Add(replyTimeout)); err != nil {
		return 0, err
	}
	p.client.pending = p.client.pending[:0]
	p.exchange.queue(p.client)
	runtime.Gosched() // so that the scheduler does not take its turn between the clock and the write
	sent := time.Now()
	if _, err := p.client.conn.Write(p.client.pending); err != nil {
		return 0, err
	}
	n, arrived, err := p.read(p.reply)
	if err == nil && string(p.reply[:n]) != p.exchange.reply {
		err = fmt.Errorf("the reply is %q, want %q", p.reply[:n], p.exchange.reply)
	}
	return arrived.Sub(sent), err
}

// pauseCollector turns this process's garbage collector off, once any cycle under way has ended.
func pauseCollector() (resume func()) {
	percent := debug.SetGCPercent(-1)
	return func() { debug.SetGCPercent(percent) }
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

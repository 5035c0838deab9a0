package main

import (
	"fmt"
	"io"
	"time"
)

const progressInterval = time.Second

// progress tells how far a read has come, in whole lines that suit a log as well as a terminal.
type progress struct {
	out      io.Writer
	name     string
	now      func() time.Time
	lastLine time.Time
}

func startProgress(out io.Writer, name string, now func() time.Time) *progress {
	fmt.Fprintf(out, "reading %s\n", name)
	return &progress{out: out, name: name, now: now, lastLine: now()}
}

// report takes a total of zero for one that is unknown, as a pipe's is.
func (p *progress) report(done, total int64) {
	now := p.now()
	if now.Sub(p.lastLine) < progressInterval {
		return
	}
	p.lastLine = now
	share := ""
	if total > 0 {
		share = fmt.Sprintf(" (%d%%)", 100*done/total)
	}
	fmt.Fprintf(p.out, "reading %s: %d MB%s\n", p.name, done>>20, share)
}

// A progressReader reports on the bytes that pass through it.
type progressReader struct {
	source      io.Reader
	progress    *progress
	done, total int64
}

func (r *progressReader) Read(b []byte) (int, error) {
	n, err := r.source.Read(b)
	r.done += int64(n)
	r.progress.report(r.done, r.total)
	return n, err
}

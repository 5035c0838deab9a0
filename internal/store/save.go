package store

import (
	"errors"
	"fmt"
	"time"

	"github.com/zdelay/zdelay/internal/snapshot"
	"github.com/zdelay/zdelay/internal/vfs"
)

// syncEvery bounds the unsynced part of a snapshot, which the log's next fsync may have to wait for.
const syncEvery = 4 << 20

var (
	errNotLoaded  = errors.New("the data folder has not been loaded")
	errSuperseded = errors.New("the snapshot was overtaken by a reload or by a later snapshot")
	errEnded      = errors.New("the snapshot has ended")
)

// A SnapshotWriter writes one snapshot, from one goroutine at a time. After an error, every later call fails.
type SnapshotWriter struct {
	store   *Store
	header  snapshot.Header
	attempt uint64

	file     vfs.File // while it is open
	out      *snapshot.Writer
	unsynced int
	err      error
}

// BeginSnapshot starts a snapshot of the state after the last record. It does no I/O. The next record starts
// a segment, so room that Reserve has assured is void.
func (s *Store) BeginSnapshot(at time.Time) *SnapshotWriter {
	if log := s.log.Load(); log != nil {
		log.Rotate()
	} else {
		s.last.Index++ // stands for the changes that no log has seen
	}
	s.logBytes.Store(0)
	w := &SnapshotWriter{
		store:   s,
		header:  snapshot.Header{Index: s.last.Index, Term: s.last.Term, Time: at},
		attempt: s.attempt.Add(1),
	}
	if !s.known {
		w.err = errNotLoaded
	}
	return w
}

// Write adds a block, and does not keep it.
func (w *SnapshotWriter) Write(block []byte) error {
	if w.start(); w.err != nil {
		return w.err
	}
	w.err = w.out.Write(block)
	if w.unsynced += len(block); w.err == nil && w.unsynced >= syncEvery {
		w.unsynced, w.err = 0, w.file.Sync()
	}
	return w.err
}

// Commit publishes the snapshot atomically, removes older snapshots and segments, and returns the snapshot's size.
func (w *SnapshotWriter) Commit() (bytes int64, err error) {
	if w.start(); w.err != nil {
		return 0, w.err
	}
	if bytes, w.err = w.finish(); w.err == nil {
		w.err = w.whileCurrent(w.publish)
	}
	if w.err != nil {
		return 0, w.err
	}
	w.err = errEnded
	return bytes, nil
}

// Abort removes what is unfinished. A Commit that failed after its rename leaves a whole snapshot, which stays.
func (w *SnapshotWriter) Abort() {
	w.err = errEnded
	if w.file != nil {
		_ = w.file.Close()
		w.file = nil
	}
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held != nil { // or else the name may be another process's by now
		_ = s.fs.Remove(s.path(w.temporary())) // failing that, the next Load does
	}
}

func (w *SnapshotWriter) temporary() string { return temporaryFiles().name(w.attempt) }

// whileCurrent runs step unless the snapshot is out of date, and keeps Load and Close waiting meanwhile.
func (w *SnapshotWriter) whileCurrent(step func() error) error {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	switch {
	case w.store.closed:
		return errClosed
	case w.store.attempt.Load() != w.attempt:
		return errSuperseded
	}
	return step()
}

func (w *SnapshotWriter) start() {
	if w.err == nil && w.out == nil {
		w.err = w.whileCurrent(w.create)
	}
}

func (w *SnapshotWriter) create() error {
	s := w.store
	if s.held == nil {
		lock, fresh, err := s.claim()
		if err != nil {
			return err
		}
		if !fresh {
			err := fmt.Errorf("another process has put data into %s, which a snapshot would replace", s.dir)
			return errors.Join(err, lock.Close())
		}
		s.held = lock
	}
	file, err := s.fs.Create(s.path(w.temporary()))
	if err != nil {
		return err
	}
	w.file, w.out = file, snapshot.NewWriter(file, w.header)
	return nil
}

func (w *SnapshotWriter) finish() (bytes int64, err error) {
	if bytes, err = w.out.Finish(); err == nil {
		err = w.file.Sync()
	}
	err = errors.Join(err, w.file.Close())
	w.file = nil
	return bytes, err
}

func (w *SnapshotWriter) publish() error {
	s := w.store
	log := s.log.Load()
	if log != nil {
		// A snapshot is never ahead of the durable log, so it cannot hold a change that the log failed to take.
		if _, err := s.Sync(); err != nil {
			return err
		}
	}
	if err := s.publish(w.temporary(), snapshotFiles().name(w.header.Index)); err != nil {
		return err
	}
	s.marker.mu.Lock()
	s.raiseMark(snapshotFiles().file(w.header.Index))
	s.marker.mu.Unlock()
	if err := s.compact(w.header.Index, log); err != nil {
		return fmt.Errorf("the snapshot is saved, but older files could not be removed: %w", err)
	}
	return nil
}

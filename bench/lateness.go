package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// missingAfter is how long a worker goes with no job before the rest count as missing.
const missingAfter = 5 * time.Second

// A store is a way to keep jobs on one program. Rows with the same store share a server.
type store struct {
	start func(context.Context) (*server, error)
	fill  func(c *client, pending int) error
	// schedule adds the jobs "0" to "n-1", due a millisecond apart, and returns their due times.
	schedule func(c *client, n int) ([]time.Time, error)
}

// A worker takes jobs until got, which it calls as soon as it has some or has waited in vain, returns false.
type worker func(c *client, got func(ids []string) bool) error

type latenessRow struct {
	name  string
	store *store
	work  worker
}

func runLateness(ctx context.Context, b *testbed) ([]*table, error) {
	title := fmt.Sprintf("Lateness at the client in milliseconds, 1000 jobs a second with %d more pending", b.jobs)
	t := b.newTable(title, reading, 2)
	rows := b.respRows()
	beanstalkd, found, err := b.findBeanstalkd(ctx)
	switch {
	case err != nil:
		return nil, err
	case found:
		rows = append(rows, b.beanstalkdRow(beanstalkd))
	default:
		t.note = "beanstalkd was not measured: it is not on $PATH, and -beanstalkd was not given."
		b.progress.Print(t.note)
	}
	rows = slices.DeleteFunc(rows, func(r latenessRow) bool { return !b.only.MatchString(r.name) })

	servers := map[*store]*server{}
	for _, row := range rows {
		if servers[row.store] != nil {
			continue
		}
		b.progress.Printf("loading for %s", row.name)
		s, err := row.store.start(ctx)
		if err != nil {
			return nil, err
		}
		defer s.stop()
		if err := row.store.fill(s.client, b.jobs); err != nil {
			return nil, s.failed("loading", err)
		}
		servers[row.store] = s
	}
	for round := range b.rounds {
		for i := range rows {
			row := rows[(round+i)%len(rows)]
			late, err := row.measure(ctx, servers[row.store], int(b.window.Milliseconds()))
			if err != nil {
				return nil, servers[row.store].failed(row.name, err)
			}
			b.progress.Printf("  round %d: %-26s median %v", round+1, row.name, percentile(late, 50))
			t.add(row.name, "minimum", milliseconds(late[0]))
			t.add(row.name, "median", milliseconds(percentile(late, 50)))
			t.add(row.name, "99th percentile", milliseconds(percentile(late, 99)))
		}
	}
	return []*table{t}, nil
}

// measure returns the lateness of n jobs, sorted.
func (r latenessRow) measure(ctx context.Context, s *server, n int) ([]time.Duration, error) {
	defer pauseCollector()()
	var due []time.Time
	receipts := make([]receipt, 0, n)
	last := time.Now()
	got := func(ids []string) bool {
		now := time.Now()
		for _, id := range ids {
			receipts, last = append(receipts, receipt{id, now}), now
		}
		return len(receipts) < n && now.Sub(last) < missingAfter
	}
	err := s.withClients(ctx, 2, func(i int, c *client) (err error) {
		if i == 0 {
			return r.work(c, got)
		}
		due, err = r.store.schedule(c, n)
		return err
	})
	if err != nil {
		return nil, err
	}
	return lateness(due, receipts)
}

type receipt struct {
	id string
	at time.Time
}

// lateness requires that each job came once, and not before its time.
func lateness(due []time.Time, receipts []receipt) ([]time.Duration, error) {
	seen := make([]bool, len(due))
	var late []time.Duration
	for _, r := range receipts {
		i, err := strconv.Atoi(r.id)
		switch {
		case err != nil || i < 0 || i >= len(due):
			return nil, fmt.Errorf("job %q came, but was not due", r.id)
		case seen[i]:
			return nil, fmt.Errorf("job %d came twice", i)
		case r.at.Before(due[i]):
			return nil, fmt.Errorf("job %d came %v early", i, due[i].Sub(r.at))
		}
		seen[i] = true
		late = append(late, r.at.Sub(due[i]))
	}
	if len(late) < len(due) {
		return nil, fmt.Errorf("%d of %d jobs are missing", len(due)-len(late), len(due))
	}
	slices.Sort(late)
	return late, nil
}

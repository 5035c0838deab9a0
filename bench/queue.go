package main

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

const (
	queueKey = "jobs"
	payload  = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	// distant is a delay or a lease that outlasts any run.
	distant = 24 * time.Hour
	// takenValues counts the names and values of one job in a reply to DQ.TAKE.
	takenValues = 12
)

// A lease is a job in a worker's hands.
type lease struct{ id, token string }

// A jobQueue spells the steps of a job's life for one kind of server.
type jobQueue interface {
	add(id string, delay time.Duration) []string
	take() []string
	leases(reply []string) ([]lease, error)
	ack(lease) []string
}

type nativeQueue struct{}

func (nativeQueue) add(id string, delay time.Duration) []string {
	return []string{"DQ.ADD", queueKey, id, payload, "DELAY", millis(delay)}
}

func (nativeQueue) addAt(id string, due time.Time) []string {
	return []string{"DQ.ADD", queueKey, id, payload, "AT", unixMillis(due)}
}

func (nativeQueue) take() []string { return []string{"DQ.TAKE", "1", queueKey} }

func (q nativeQueue) takeMany(count int, length time.Duration) []string {
	return append(q.take(), "COUNT", strconv.Itoa(count), "LEASE", millis(length))
}

func (nativeQueue) leases(reply []string) ([]lease, error) {
	var leases []lease
	for job := range slices.Chunk(reply, takenValues) {
		if len(job) != takenValues || job[2] != "id" || job[10] != "token" {
			return nil, fmt.Errorf("DQ.TAKE answered %q", job)
		}
		leases = append(leases, lease{id: job[3], token: job[11]})
	}
	return leases, nil
}

func (nativeQueue) ack(l lease) []string { return []string{"DQ.ACK", queueKey, l.id, l.token} }

// loadPending adds n jobs that never come due.
func loadPending(c *client, q jobQueue, n int) error {
	return c.load(n, "1", func(i int) []string { return q.add(pendingID(i), distant) })
}

func acknowledge(c *client, q jobQueue, leases []lease) error {
	return c.load(len(leases), "1", func(i int) []string { return q.ack(leases[i]) })
}

func pendingID(i int) string        { return "pending:" + strconv.Itoa(i) }
func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }
func unixMillis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

// wholeMillisecondIn returns the last whole Unix millisecond that is at most d from now.
func wholeMillisecondIn(d time.Duration) time.Time {
	return time.UnixMilli(time.Now().Add(d).UnixMilli())
}

package delayq

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// The server remembers an id for longer than Enqueue goes on resending it. The rest is for a command's time in transit.
const (
	resendWindow = 10 * time.Second
	leastDedup   = 30 * time.Second
)

var (
	// ErrDuplicate means that [Enqueue] added nothing: the job's [ID] is in the queue or within its [Dedup] window.
	ErrDuplicate = errors.New("a job with this id was already added")

	// ErrUncertain means that [Enqueue] failed after a reply was lost, so that the job may or may not have been added.
	ErrUncertain = errors.New("the job may have been added")
)

// Enqueue adds a job to a queue and returns its id. The job is due at once unless an option says otherwise.
//
// If the server cannot be reached or is not ready, Enqueue tries again for ten seconds, or until ctx ends. A resend
// after a lost reply adds no second job, even if the first is done by then. Such a resend cannot tell its own job from
// another with the same [ID], and reports success for either. With [Replace] a lost reply is not followed by a resend,
// which could run the job twice or undo a later replacement.
//
// The id is returned with [ErrDuplicate] and [ErrUncertain] too. After any other error nothing was added.
func Enqueue(
	ctx context.Context, client redis.UniversalClient, queue string, payload []byte, opts ...Option,
) (id string, err error) {
	o, err := newOptions(opts)
	if err != nil {
		return "", err
	}
	id = cmp.Or(o.id, rand.Text())
	args := []any{"DQ.ADD", queue, id, payload, "DEDUP", millis(o.dedup)}
	args = slices.Concat(args, o.delay, o.at, o.attempts, o.backoff)
	if o.replace {
		args = append(args, "REPLACE")
	}
	if err := add(ctx, client, args, o.replace); err != nil {
		return id, fmt.Errorf("delayq: enqueue on %q: %w", queue, err)
	}
	return id, nil
}

func add(ctx context.Context, client redis.UniversalClient, args []any, replace bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, resendWindow)
	defer cancel()

	var pause backoff
	for uncertain := false; ; {
		reply, err := send(ctx, client, 1, args...).Slice()
		switch {
		case err != nil:
		case len(reply) != 2:
			return fmt.Errorf("%w: unexpected reply %v", ErrUncertain, reply)
		case reply[1] == int64(0) && !uncertain:
			return ErrDuplicate
		default:
			return nil
		}
		if transient(err) {
			uncertain = uncertain || mayHaveRun(err)
			if resendable := !uncertain || !replace; resendable && pause.wait(ctx) {
				continue
			}
		}
		if ended := ctx.Err(); ended != nil && !errors.Is(err, ended) {
			err = fmt.Errorf("%w: %w", ended, err)
		}
		if uncertain {
			return fmt.Errorf("%w: %w", ErrUncertain, err)
		}
		return err
	}
}

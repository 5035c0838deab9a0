package delayq

import (
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	firstPause   = 20 * time.Millisecond
	longestPause = time.Second
)

// A singleCmd is one that go-redis does not resend, which would hide that it may have run already.
type singleCmd struct{ *redis.Cmd }

func (singleCmd) NoRetry() bool { return true }

// send sends a command at most once. Its first key is args[keyAt].
func send(ctx context.Context, client redis.UniversalClient, keyAt int8, args ...any) *redis.Cmd {
	cmd := redis.NewCmd(ctx, args...)
	cmd.SetFirstKeyPos(keyAt)
	cmd.SetErr(client.Process(ctx, singleCmd{cmd}))
	return cmd
}

// replyCode returns the first word of a server's error reply, and "" for any other error.
func replyCode(err error) string {
	reply, ok := errors.AsType[redis.Error](err)
	if !ok {
		return ""
	}
	code, _, _ := strings.Cut(reply.Error(), " ")
	return code
}

// transient reports whether a command that failed with err may succeed later.
func transient(err error) bool {
	switch replyCode(err) {
	case "":
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return err != nil && !untrusted && !errors.Is(err, redis.ErrClosed)
	case "LOADING", "READONLY", "TRYAGAIN", "BUSY", "CLUSTERDOWN", "MISCONF", "NOLEADER", "MASTERDOWN", "NOREPLICAS",
		"UNBLOCKED":
		return true
	}
	return redis.IsMaxClientsError(err)
}

// mayHaveRun reports whether a command that failed with a transient error may have taken effect all the same.
func mayHaveRun(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return false
	}
	return replyCode(err) == "" && !errors.Is(err, redis.ErrPoolTimeout) && !errors.Is(err, redis.ErrPoolExhausted)
}

// A backoff spaces out the tries of one operation.
type backoff struct{ pause time.Duration }

// wait pauses for longer each time, and reports false if ctx ends first.
func (b *backoff) wait(ctx context.Context) bool {
	b.pause = min(max(2*b.pause, firstPause), longestPause)
	select {
	case <-time.After(b.pause/2 + rand.N(b.pause/2)):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// millis rounds d up to milliseconds, so that nothing happens early.
func millis(d time.Duration) int64 {
	if d%time.Millisecond > 0 {
		return d.Milliseconds() + 1
	}
	return d.Milliseconds()
}

// Package peer carries bytes between the nodes of a group, over TCP: frames, which may be lost, and streams, whose
// sender learns the outcome. It knows nothing of what they mean.
package peer

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/zdelay/zdelay/internal/config"
)

// MaxFrame is the size of the largest frame.
const MaxFrame = 513 << 20

// A Handler is given what other nodes send. Its methods are called from many goroutines, and may block.
type Handler interface {
	// Receive owns frame.
	Receive(frame []byte)
	// ReceiveStream gets io.EOF from body only if it arrived whole.
	ReceiveStream(header []byte, body io.Reader) error
}

// A Network connects a node to the others.
type Network interface {
	// Start begins to receive. It is called once.
	Start(Handler)
	// Send never blocks, and may drop frame. It takes ownership of frame, and does not change it.
	Send(addr string, frame []byte)
	// Stream returns once the handler at addr has, and returns nil only if that did.
	Stream(ctx context.Context, addr string, header []byte, body io.Reader) error
	// Close ends the network's goroutines. It waits for calls of the handler, which must return promptly by then.
	Close() error
}

// CheckAddr says why a node with these settings could not have a peer at addr.
func CheckAddr(cfg *config.Config, addr string) error {
	parsed, err := config.ParseAddress(addr)
	if err != nil {
		return err
	}
	if !parsed.IsLoopback() && cfg.Raft.Secret == "" && !cfg.Raft.TLS {
		return fmt.Errorf("%s is not on loopback, so the group needs raft-secret or raft-tls", addr)
	}
	return nil
}

// Listen opens the port of raft-listen.
func Listen(*config.Config, func(message string, args ...any)) (Network, error) {
	return nil, errors.ErrUnsupported
}

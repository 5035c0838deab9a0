// Command zdelay is a Redis-compatible server for sorted sets and delay queues.
//
// Usage:
//
//	zdelay [--name value ...]
//
// Run zdelay --help for the settings.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/zdelay/zdelay"
	"github.com/zdelay/zdelay/internal/config"
	"github.com/zdelay/zdelay/internal/server"
)

const usage = `zdelay is a Redis-compatible server for sorted sets and delay queues.

Usage:
  zdelay [--name value ...]
  zdelay --help
  zdelay --version

Settings:
`

func main() {
	switch args := os.Args[1:]; {
	case asksFor(args, "--help", "-h"):
		fmt.Print(usage, config.Usage())
	case asksFor(args, "--version", "-v"):
		fmt.Println("zdelay", server.Version)
	default:
		if err := serve(args); err != nil {
			fmt.Fprintln(os.Stderr, "zdelay:", err)
			os.Exit(1)
		}
	}
}

// asksFor accepts the short form only by itself, since among other arguments it could be a setting's value.
func asksFor(args []string, long, short string) bool {
	return slices.Contains(args, long) || slices.Equal(args, []string{short})
}

// serve runs the server until a signal or SHUTDOWN ends it.
func serve(args []string) error {
	signalled, stopListening := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stopListening()
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	if os.Getenv("GOMAXPROCS") == "" {
		spareProcessors()
	}

	// The handler passes everything, and the server filters by its loglevel setting.
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	srv, err := zdelay.Start(zdelay.WithCommandLine(args), zdelay.WithLogger(logger))
	if err != nil {
		return err
	}
	select {
	case <-signalled.Done():
	case <-srv.Done():
	}
	stopListening() // a second signal ends the process without waiting for slow clients
	return srv.Close()
}

package zdelay

import (
	"log/slog"

	"github.com/zdelay/zdelay/internal/config"
	"github.com/zdelay/zdelay/internal/server"
)

// An Option configures [Start]. Where two set the same thing, the later wins.
type Option func(*options)

type options struct {
	settings []func(*config.Config) error
	server   server.Options
}

// WithSetting sets one of the settings that `zdelay --help` lists, as in WithSetting("port", "7000").
// As in Redis, port 0 means no TCP at all. Start fails if the name or the value is wrong.
func WithSetting(name, value string) Option {
	return func(o *options) {
		o.settings = append(o.settings, func(c *config.Config) error { return c.Apply(name, value) })
	}
}

// WithCommandLine starts from the standalone server's defaults, port 6379 among them, and applies flags of the form
// --name value.
//
// It is for programs whose job is to be the server. To save CPU under load, such a server may keep one of the Go
// scheduler's processors to itself for a few milliseconds at a time.
func WithCommandLine(args []string) Option {
	return func(o *options) {
		o.server.Dedicated = true
		o.settings = append(o.settings, func(c *config.Config) error { return c.ApplyArgs(args) })
	}
}

// WithClock makes the server take its time from clock. Nil means the system's clock.
func WithClock(clock *ManualClock) Option {
	return func(o *options) {
		o.server.Clock = nil
		if clock != nil {
			o.server.Clock = clock.clock
		}
	}
}

// WithLogger sends the server's log to logger, less the lines that the loglevel setting leaves out.
func WithLogger(logger *slog.Logger) Option {
	return func(o *options) { o.server.Logger = logger }
}

// config applies the settings to the given defaults.
func (o *options) config(cfg config.Config) (config.Config, error) {
	if !o.server.Dedicated {
		cfg.Port, cfg.Bind = server.AnyPort, []string{"127.0.0.1"}
	}
	for _, apply := range o.settings {
		if err := apply(&cfg); err != nil {
			return cfg, err
		}
	}
	return cfg, nil
}

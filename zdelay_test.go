package zdelay_test

import (
	"bytes"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/zdelay/zdelay"
)

func TestStartTakesAFreePort(t *testing.T) {
	for range 2 {
		srv, err := zdelay.Start(zdelay.WithClock(nil), zdelay.WithLogger(nil))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { srv.Close() })
		client := redis.NewClient(&redis.Options{Addr: srv.Addr()})
		t.Cleanup(func() { client.Close() })

		host, port, _ := net.SplitHostPort(srv.Addr())
		if got, err := client.ConfigGet(t.Context(), "port").Result(); host != "127.0.0.1" || got["port"] != port {
			t.Errorf("listens on %s, and CONFIG GET gives %v (%v)", srv.Addr(), got, err)
		}
	}
}

func TestStartNamesWhatIsWrong(t *testing.T) {
	for want, opt := range map[string]zdelay.Option{
		"no-such-setting":   zdelay.WithSetting("no-such-setting", "1"),
		"databases":         zdelay.WithCommandLine([]string{"--port", "0", "--databases", "many"}),
		"nowhere to listen": zdelay.WithSetting("port", "0"),
	} {
		if _, err := zdelay.Start(opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestLoggerObeysLogLevel(t *testing.T) {
	for level, wantLines := range map[string]bool{"notice": true, "warning": false} {
		var log bytes.Buffer
		srv, err := zdelay.Start(zdelay.WithLogger(slog.New(slog.NewTextHandler(&log, nil))), zdelay.WithSetting("loglevel", level))
		if err != nil {
			t.Fatal(err)
		}
		if err := srv.Close(); err != nil {
			t.Fatal(err)
		}
		<-srv.Done()
		if strings.Contains(log.String(), srv.Addr()) != wantLines {
			t.Errorf("at %s the log is %q", level, log.String())
		}
	}
}

func TestEmbeddedServerWithAFolderSurvivesARestart(t *testing.T) {
	dir := t.TempDir()
	for want := 1.0; want <= 3; want++ {
		srv, err := zdelay.Start(zdelay.WithSetting("dir", dir))
		if err != nil {
			t.Fatal(err)
		}
		client := redis.NewClient(&redis.Options{Addr: srv.Addr(), MaxRetries: -1})
		if got, err := client.ZIncrBy(t.Context(), "starts", 1, "count").Result(); got != want {
			t.Errorf("got %v (%v), want %v", got, err, want)
		}
		client.Close()
		if err := srv.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

package compat

import (
	"strconv"
	"testing"
	"time"
)

// As in Redis, a key lives through the millisecond of its deadline and is gone in the next.
func TestAKeyLivesUntilItsDeadline(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		s.run("SET k v PX 1500")
		s.expect("TTL k", ":2")
		s.clock.Advance(time.Millisecond)
		s.expect("TTL k", ":1")
		s.expect("PTTL k", ":1499")
		s.clock.Advance(1499 * time.Millisecond)
		s.expect("PTTL k", ":0")
		s.clock.Advance(time.Millisecond)
		s.expect("PTTL k", ":-2")
	})
}

func TestAnExpiredKeyIsNeverVisible(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		for line, want := range map[string]string{
			"EXISTS k":          ":0",
			"TYPE k":            "+none",
			"GET k":             "$nil",
			"KEYS *":            "[]",
			"SCAN 0 COUNT 1000": `["0" []]`,
			"RANDOMKEY":         "$nil",
			"DBSIZE":            ":0",
			"DEL k":             ":0",
			"PERSIST k":         ":0",
			"RENAME k j":        "-ERR no such key",
			"COPY k j":          ":0",
			"ZUNION 1 k":        "[]",
			"ZPOPMIN k":         "[]",
			"ZINCRBY k 1 a":     `"1"`,
			"SETNX k v":         ":1",
		} {
			s.run("FLUSHALL", "ZADD k 5 a", "PEXPIRE k 10")
			s.clock.Advance(11 * time.Millisecond)
			s.expect(line, want)
		}
	})
}

func TestExpiredKeysAreFreedUntouched(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		const keys = 10_000
		var batch []command
		for i := range keys {
			batch = append(batch, command{"SET", strconv.Itoa(i), "v", "PX", strconv.Itoa(100 + i%2*100_000)})
		}
		s.send(batch...)
		s.receiveAll(batch)
		s.clock.Advance(101 * time.Millisecond)
		if got := s.info("expired_keys"); got != strconv.Itoa(keys/2) {
			t.Errorf("%s keys expired, want %d", got, keys/2)
		}
		s.clock.Advance(100 * time.Second)
		if got := s.info("db0"); got != "" {
			t.Errorf("the database still has %s", got)
		}
	})
}

func TestAnExpiryFollowsItsKey(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		for _, key := range []string{"renamed", "moved", "copied", "persisted", "rewritten", "recreated", "extended"} {
			s.run("SET " + key + " v PX 10")
		}
		s.run("RENAME renamed new", "SET renamed v", "MOVE moved 1", "SET moved v", "COPY copied copy",
			"PERSIST persisted", "SET rewritten v", "DEL recreated", "SET recreated v", "EXPIRE extended 60", "SWAPDB 0 1")
		s.clock.Advance(time.Second)
		s.expect("DBSIZE", ":0")
		s.run("SELECT 1")
		s.expect("DBSIZE", ":6")
		s.expect("EXISTS renamed moved persisted rewritten recreated extended", ":6")
	})
}

func TestExpiryFollowsTheWallClock(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		start := s.clock.Now()
		s.run("SET k v EX 10")
		s.clock.Set(start.Add(-time.Minute))
		s.clock.Advance(30 * time.Second)
		s.expect("TTL k", ":40")
		s.clock.Set(start.Add(11 * time.Second))
		s.expect("DBSIZE", ":0")
	})
}

func TestExpiryBreaksOnlyAWatchThatSawTheKey(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		s.run("SET k v PX 10", "WATCH k", "MULTI", "PING")
		s.clock.Advance(11 * time.Millisecond)
		s.expect("EXEC", "*nil")

		s.run("SET k v PX 10")
		s.clock.Advance(11 * time.Millisecond)
		s.run("WATCH k", "GET k", "MULTI", "PING")
		s.expect("EXEC", "[+PONG]")
	})
}

package compat

import (
	"strconv"
	"testing"
	"time"
)

// A waiter is a connection in a blocking pop.
type waiter struct {
	*client
	id string
}

// block starts a blocking command on a new connection, and returns once the server has blocked it.
func (s *stage) block(line string) waiter {
	s.t.Helper()
	blocked, _ := strconv.Atoi(s.info("blocked_clients"))
	c := s.connect()
	id := c.do("CLIENT ID").text
	c.start(line)
	s.awaitInfo("blocked_clients", strconv.Itoa(blocked+1))
	return waiter{c, id}
}

func (s *stage) expectBlocked(n int) {
	s.t.Helper()
	if got := s.info("blocked_clients"); got != strconv.Itoa(n) {
		s.t.Fatalf("%s clients are blocked, want %d", got, n)
	}
}

// score gives a score as this dialect's replies have it.
func (d dialect) score(text string) string {
	if d.protocol == 3 {
		return "," + text
	}
	return strconv.Quote(text)
}

// popped gives the reply of BZPOPMIN from the key q.
func (d dialect) popped(member, score string) string {
	return `["q" ` + strconv.Quote(member) + " " + d.score(score) + "]"
}

func (d dialect) nullArray() string {
	if d.protocol == 3 {
		return "_"
	}
	return "*nil"
}

func TestWaitersAreServedInOrderOfArrival(t *testing.T) {
	eachSetup(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		first, second := s.block("BZPOPMIN other q q 0"), s.block("BZPOPMAX q 0")
		third, fourth := s.block("BZMPOP 0 1 q MIN COUNT 5"), s.block("BZPOPMIN q 0")
		s.expect("ZADD q 1 a 2 b 3 c 4 d", ":4")
		first.expectNext(s.popped("a", "1"))
		second.expectNext(s.popped("d", "4"))
		third.expectNext(`["q" [["b" ` + s.score("2") + `] ["c" ` + s.score("3") + `]]]`)
		s.expectBlocked(1)
		s.run("ZADD other 1 kept", "ZADD q 5 e")
		fourth.expectNext(s.popped("e", "5"))
		s.expect("KEYS *", `["other"]`)
	})
}

func TestTimeoutsAreExactToTheMillisecond(t *testing.T) {
	eachSetup(t, func(t *testing.T, su setup) {
		for line, timeout := range map[string]time.Duration{
			"BZPOPMIN q 0.001":     time.Millisecond,
			"BZPOPMIN q 0.0001":    time.Millisecond,
			"BZPOPMAX q 0.25":      250 * time.Millisecond,
			"BZMPOP 86400 1 q MIN": 24 * time.Hour,
		} {
			s := su.stage(t)
			w := s.block(line)
			s.block("BZPOPMIN q 0")
			s.clock.Advance(timeout - time.Microsecond)
			s.expectBlocked(2)
			s.clock.Advance(time.Microsecond)
			s.expectBlocked(1)
			w.expectNext(s.nullArray())
		}
	})
}

func TestWaitOnASingleNodeRunsOutItsTimeout(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		w := s.block("WAIT 1 250")
		s.clock.Advance(250*time.Millisecond - time.Microsecond)
		s.expectBlocked(1)
		s.clock.Advance(time.Microsecond)
		w.expectNext(":0")
	})
}

func TestTimeoutsIgnoreStepsOfTheWallClock(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		w := s.block("BZPOPMIN q 1")
		s.clock.Set(s.clock.Now().Add(time.Hour))
		s.expectBlocked(1)
		s.clock.Set(s.clock.Now().Add(-2 * time.Hour))
		s.clock.Advance(time.Second)
		w.expectNext(s.nullArray())
	})
}

func TestAServedWaiterLeavesNoTimeoutBehind(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		w := s.block("BZPOPMIN q 1")
		w.start("BZPOPMIN q 0")
		s.run("ZADD q 1 a")
		w.expectNext(s.popped("a", "1"))
		s.awaitInfo("blocked_clients", "1")
		s.clock.Advance(time.Minute)
		s.run("ZADD q 2 b")
		w.expectNext(s.popped("b", "2"))
	})
}

func TestWhateverCreatesTheKeyWakesAWaiter(t *testing.T) {
	eachSetup(t, func(t *testing.T, su setup) {
		for name, lines := range map[string][]string{
			"ZADD":        {"ZADD q 1 a"},
			"ZINCRBY":     {"ZINCRBY q 1 a"},
			"RENAME":      {"ZADD from 1 a", "RENAME from q"},
			"RENAMENX":    {"ZADD from 1 a", "RENAMENX from q"},
			"COPY":        {"ZADD from 1 a", "COPY from q"},
			"COPY DB":     {"SELECT 1", "ZADD q 1 a", "COPY q q DB 0"},
			"MOVE":        {"SELECT 1", "ZADD q 1 a", "MOVE q 0"},
			"SWAPDB":      {"SELECT 1", "ZADD q 1 a", "SWAPDB 1 0"},
			"ZUNIONSTORE": {"ZADD from 1 a", "ZUNIONSTORE q 1 from"},
			"ZINTERSTORE": {"ZADD from 1 a", "ZINTERSTORE q 1 from"},
			"ZDIFFSTORE":  {"ZADD from 1 a", "ZDIFFSTORE q 1 from"},
			"ZRANGESTORE": {"ZADD from 1 a", "ZRANGESTORE q from 0 -1"},
			"EXEC":        {"MULTI", "ZADD q 2 b", "ZADD q 1 a", "EXEC"},
			"a flush":     {"FLUSHALL", "ZADD q 1 a"},
			"a string":    {"SET q text", "ZADD from 1 a", "RENAME from q"},
			"a brief set": {"MULTI", "ZADD q 2 b", "DEL q", "EXEC", "ZADD q 1 a"},
			"a new type":  {"MULTI", "ZADD q 2 b", "SET q text", "EXEC", "DEL q", "ZADD q 1 a"},
		} {
			t.Run(name, func(t *testing.T) {
				s := su.stage(t)
				w := s.block("BZPOPMIN q 0")
				s.run(lines...)
				w.expectNext(s.popped("a", "1"))
			})
		}
	})
}

func TestAWaiterIsServedBeforeTheWritersNextCommand(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		w := s.block("BZPOPMIN q 0")
		w.start("ECHO after")
		s.send(command{"ZADD", "q", "1", "a"}, command{"ZPOPMIN", "q"})
		s.expectNext(":1")
		s.expectNext("[]")
		w.expectNext(s.popped("a", "1"))
		w.expectNext(`"after"`)
	})
}

func TestClientUnblock(t *testing.T) {
	eachSetup(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		for reason, want := range map[string]string{
			"":        s.nullArray(),
			"TIMEOUT": s.nullArray(),
			"ERROR":   "-UNBLOCKED client unblocked via CLIENT UNBLOCK",
		} {
			w := s.block("BZPOPMIN q 0")
			s.expect("CLIENT UNBLOCK "+w.id+" "+reason, ":1")
			w.expectNext(want)
			s.expect("CLIENT UNBLOCK "+w.id, ":0")
			w.expect("PING", "+PONG")
		}
	})
}

func TestADepartedWaiterTakesNothing(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		killed, gone, goneWithBacklog := s.block("BZPOPMIN q 0"), s.block("BZPOPMIN q 0"), s.block("BZPOPMIN q 0")
		stayed := s.block("BZPOPMIN q 0")
		s.expect("CLIENT KILL ID "+killed.id, ":1")
		if r, err := readReply(killed.in); err == nil {
			t.Errorf("a killed waiter got %s", r)
		}
		gone.close()
		goneWithBacklog.start("ZPOPMIN q")
		goneWithBacklog.close()
		s.awaitInfo("blocked_clients", "1")
		s.run("ZADD q 1 a 2 b")
		stayed.expectNext(s.popped("a", "1"))
		s.expect("ZRANGE q 0 -1", `["b"]`)
	})
}

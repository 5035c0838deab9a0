package compat

import "testing"

// besideRedis plays a scene on zdelay in every setup, and on a real Redis if there is one.
func besideRedis(t *testing.T, scene func(*stage)) {
	t.Helper()
	eachSetup(t, func(t *testing.T, su setup) { scene(su.stage(t)) })
	t.Run("redis", func(t *testing.T) {
		d := dialects()[0]
		addr := startRedis(t, d)
		scene(&stage{client: dial(t, addr, d.protocol), setup: setup{dialect: d}, addr: addr})
	})
}

func TestListWaitersAreServedInOrderOfArrival(t *testing.T) {
	besideRedis(t, func(s *stage) {
		first, second, third := s.block("BLPOP other q q 0"), s.block("BRPOP q 0"), s.block("BRPOPLPUSH q taken 0")
		fourth, fifth := s.block("BLMPOP 0 1 q RIGHT COUNT 5"), s.block("BLPOP q 0")
		s.expect("RPUSH q a b c d e", ":5")
		first.expectNext(`["q" "a"]`)
		second.expectNext(`["q" "e"]`)
		third.expectNext(`"d"`)
		fourth.expectNext(`["q" ["c" "b"]]`)
		s.expectBlocked(1)
		s.run("LPUSH q f")
		fifth.expectNext(`["q" "f"]`)
		s.expect("KEYS *", `["taken"]`)
	})
}

func TestBlockedMovesFormChains(t *testing.T) {
	besideRedis(t, func(s *stage) {
		chain := []waiter{
			s.block("BLMOVE c a LEFT LEFT 0"), s.block("BLMOVE b c LEFT RIGHT 0"), s.block("BLMOVE a a LEFT RIGHT 0"),
			s.block("BRPOPLPUSH a b 0"), s.block("BLMOVE a end RIGHT RIGHT 0"),
		}
		s.send(command{"RPUSH", "a", "x"}, command{"LRANGE", "end", "0", "-1"})
		s.expectNext(":1")
		s.expectNext(`["x"]`)
		for _, w := range chain {
			w.expectNext(`"x"`)
		}
		s.expect("KEYS *", `["end"]`)
	})
}

func TestABlockedMoveToAnotherTypeLeavesTheElement(t *testing.T) {
	besideRedis(t, func(s *stage) {
		s.run("SET text v")
		mover, next := s.block("BLMOVE q text LEFT LEFT 0"), s.block("BLPOP q 0")
		s.run("RPUSH q a")
		mover.expectNext("-WRONGTYPE Operation against a key holding the wrong kind of value")
		next.expectNext(`["q" "a"]`)
		s.expect("GET text", `"v"`)
	})
}

func TestListWaitersSeeOnlyTheEndOfATransaction(t *testing.T) {
	besideRedis(t, func(s *stage) {
		w := s.block("BLPOP q 0")
		s.run("MULTI", "RPUSH q gone", "LPOP q", "EXEC")
		s.expectBlocked(1)
		s.run("MULTI", "RPUSH q a", "LPUSH q b", "LLEN q")
		s.expect("EXEC", "[:1 :2 :2]")
		w.expectNext(`["q" "b"]`)
	})
}

func TestABlockedMoveBreaksAWatchOnItsDestination(t *testing.T) {
	besideRedis(t, func(s *stage) {
		w := s.block("BRPOPLPUSH q taken 0")
		s.run("WATCH taken", "RPUSH q a", "MULTI", "PING")
		w.expectNext(`"a"`)
		s.expect("EXEC", s.nullArray())
	})
}

func TestWaitersForEachTypeShareAKey(t *testing.T) {
	besideRedis(t, func(s *stage) {
		forSet, forList := s.block("BZPOPMIN q 0"), s.block("BLPOP q 0")
		s.run("RPUSH from a", "RENAME from q")
		forList.expectNext(`["q" "a"]`)
		forList = s.block("BLPOP q 0")
		s.run("ZADD q 1 b 2 c")
		forSet.expectNext(s.popped("b", "1"))
		s.run("SELECT 1", "RPUSH q d", "SWAPDB 0 1")
		forList.expectNext(`["q" "d"]`)
	})
}

package compat

import (
	"strings"
	"testing"
)

func TestAbsurdRandomPicksAreRefused(t *testing.T) {
	eachSetup(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		s.run("ZADD z 1 a 2 b", "HSET h a 1", "SADD s a")
		for _, line := range []string{
			"ZRANDMEMBER z -9223372036854775807",
			"ZRANDMEMBER z -4000000000000 WITHSCORES",
			"HRANDFIELD h -4000000000000 WITHVALUES",
			"SRANDMEMBER s -9223372036854775807",
		} {
			s.expect(line, "-ERR value is out of range, a negative count must not be below -1000000")
			s.expect("ZCARD z", ":2")
		}
	})
}

func TestHugeCountsCostOnlyWhatIsThere(t *testing.T) {
	eachSetup(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		const huge = " 9223372036854775807"
		s.run("ZADD z 1 a")
		s.expect("ZRANDMEMBER z"+huge, `["a"]`)
		s.expect("ZRANGEBYSCORE z 0 1 LIMIT 0"+huge, `["a"]`)
		s.expect("SCAN 0 COUNT"+huge, `["0" ["z"]]`)
		s.expect("ZSCAN z 0 COUNT"+huge, `["0" ["a" "1"]]`)
		s.expect("ZUNION"+huge+" z", "-ERR syntax error")
		s.expect("ZMPOP 1 z MIN COUNT"+huge, `["z" [["a" `+s.score("1")+`]]]`)
	})
}

func TestBacktrackingPatternsFinish(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		name := strings.Repeat("a", 2000)
		s.run("ZADD " + name + " 1 " + name)
		for _, piece := range []string{"a*", "*?", "*[a-c]"} {
			pattern := strings.Repeat(piece, 200) + "b"
			s.expect("KEYS "+pattern, "[]")
			s.expect("SCAN 0 COUNT 1000 MATCH "+pattern, `["0" []]`)
			s.expect("ZSCAN "+name+" 0 COUNT 1000 MATCH "+pattern, `["0" []]`)
		}
	})
}

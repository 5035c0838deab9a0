package compat

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// news gives the reply of XREAD with one entry of the key s.
func (d dialect) news(id, value string) string {
	entries := fmt.Sprintf(`[[%q ["f" %q]]]`, id, value)
	if d.protocol == 3 {
		return `%["s" ` + entries + "]"
	}
	return `[["s" ` + entries + "]]"
}

func TestBlockedStreamReaders(t *testing.T) {
	eachSetup(t, func(t *testing.T, setup setup) {
		s := setup.stage(t)
		s.run("XADD s 1 f old")
		first, second := s.block("XREAD BLOCK 0 STREAMS s $"), s.block("XREAD BLOCK 0 STREAMS other s $ 1")
		ahead := s.block("XREAD BLOCK 0 STREAMS s 5")
		s.run("XADD s 2 f new")
		first.expectNext(setup.news("2-0", "new"))
		second.expectNext(setup.news("2-0", "new"))

		s.run("DEL s", "SET s text", "DEL s", "XADD s MAXLEN 0 6 f gone")
		s.expectBlocked(1)
		newest := s.block("XREAD BLOCK 0 STREAMS s +")
		s.run("XADD staged 9 f moved", "RENAME staged s")
		ahead.expectNext(setup.news("9-0", "moved"))
		newest.expectNext(setup.news("9-0", "moved"))

		late := s.block("XREAD BLOCK 50 STREAMS s $")
		s.clock.Advance(51 * time.Millisecond)
		late.expectNext(setup.nullArray())
	})
}

func TestStreamIDsFollowTheClockAndNeverFall(t *testing.T) {
	s := setup{"net", dialects()[0]}.stage(t)
	var millis int64
	if _, err := fmt.Sscanf(s.do("XADD s * f v").text, "%d-0", &millis); err != nil {
		t.Fatal(err)
	}
	s.expect("XADD s * f v", fmt.Sprintf(`"%d-1"`, millis))
	s.clock.Advance(7 * time.Millisecond)
	s.expect("XADD s * f v", fmt.Sprintf(`"%d-0"`, millis+7))
}

func TestStreamFeaturesThatAreLeftOutSaySo(t *testing.T) {
	s := setup{"net", dialects()[0]}.stage(t)
	for _, line := range []string{"XGROUP CREATE s g $", "XREADGROUP GROUP g c STREAMS s >", "XACK s g 1", "XINFO GROUPS s"} {
		name, _, _ := strings.Cut(line, " ")
		s.expect(line, "-ERR unknown command '"+name+"': consumer groups are not supported")
	}
	s.expect("XADD s IDMPAUTO p * f v", "-ERR IDMP and IDMPAUTO are not supported: streams do not track their producers")
	s.expect("EXISTS s", ":0")
}

func TestStreamPayloadsCrossWithRedis(t *testing.T) {
	s := setup{"net", dialects()[0]}
	redis, ours := dial(t, startRedis(t, s.dialect), 2), s.stage(t).client
	restore := func(from *client) string { return fmt.Sprintf("RESTORE s 0 %q REPLACE", from.do("DUMP s").text) }
	for _, ends := range [][2]*client{{redis, ours}, {ours, redis}} {
		from, to := ends[0], ends[1]
		from.run("DEL s")
		for i := 1; i <= 250; i++ {
			from.run(fmt.Sprintf("XADD s %d-%d f%d %d", i, 250-i, i%3/2, i))
		}
		for _, change := range []string{"XADD s 300 f " + strings.Repeat("v", 16378), "XDEL s 2-248 300", "XTRIM s MAXLEN 0"} {
			from.run(change)
			to.expect(restore(from), "+OK")
			for _, read := range []string{"XREVRANGE s + -", "XLEN s", "XADD s 300 f v"} {
				to.expect(read, from.do(read).String())
			}
		}
	}
	for part, line := range map[string]string{
		"idempotent producers": "XADD s IDMP producer message * f v",
		"consumer groups":      "XGROUP CREATE s group $ MKSTREAM",
	} {
		redis.run("DEL s", line)
		if got := ours.do(restore(redis)).text; !strings.HasSuffix(got, part+" is not supported") {
			t.Errorf("after %s, RESTORE gave %s", line, got)
		}
	}
	ours.expect("XLEN s", ":0")
}

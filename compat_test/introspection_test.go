package compat

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// These replies differ from server to server, so no transcript can hold them.

func TestTimeIsTheServersClock(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		s.clock.Advance(1_000_250 * time.Microsecond)
		s.expect("TIME", `["1800000001" "250"]`)
	})
}

func TestInfoBeginsWithTheVersionThatClientsTest(t *testing.T) {
	eachSetup(t, func(t *testing.T, su setup) {
		info, kind, want := su.stage(t).do("INFO"), byte('$'), "# Server\r\nredis_version:7.2.4\r\nzdelay_version:"
		if su.protocol == 3 {
			kind, want = '=', "txt:"+want
		}
		if info.kind != kind || !strings.HasPrefix(info.text, want) {
			t.Errorf("INFO is %.100s", info)
		}
	})
}

func TestClientListDescribesAWaiter(t *testing.T) {
	eachDriver(t, func(t *testing.T, su setup) {
		s := su.stage(t)
		w := s.block("BZPOPMIN q 0")
		s.clock.Advance(3 * time.Second)
		fields := strings.Fields(s.do("CLIENT LIST ID " + w.id).text)
		for _, want := range []string{
			"id=" + w.id, "addr=" + w.conn.LocalAddr().String(), "laddr=" + s.addr,
			"age=3", "flags=b", "db=0", "multi=-1", "cmd=bzpopmin", "resp=2",
		} {
			if !slices.Contains(fields, want) {
				t.Errorf("%s lacks %s", fields, want)
			}
		}
	})
}

package compat

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A scan returns all that was present throughout, and nothing that never was, while the table grows and shrinks.
func TestScansSurviveChange(t *testing.T) {
	const stable, churn, roundsEachWay = 500, 400, 10
	for _, c := range []struct {
		scan        string
		width       int
		add, remove func(name string) command
	}{
		{"SCAN", 1,
			func(name string) command { return command{"SET", name, "v"} },
			func(name string) command { return command{"DEL", name} }},
		{"ZSCAN z", 2,
			func(name string) command { return command{"ZADD", "z", strconv.Itoa(len(name)), name} },
			func(name string) command { return command{"ZREM", "z", name} }},
	} {
		t.Run(c.scan, func(t *testing.T) {
			eachDriver(t, func(t *testing.T, su setup) {
				s := su.stage(t)
				apply := func(change func(string) command, prefix string, n int) {
					batch := make([]command, n)
					for i := range batch {
						batch[i] = change(prefix + strconv.Itoa(i))
					}
					s.send(batch...)
					s.receiveAll(batch)
				}
				apply(c.add, "stable:", stable)
				seen, rounds := map[string]bool{}, 0
				for cursor := "0"; rounds == 0 || cursor != "0"; rounds++ {
					page := s.do(c.scan + " " + cursor + " COUNT 20")
					cursor = page.items[0].text
					for entry := range slices.Chunk(page.items[1].items, c.width) {
						if name := entry[0].text; strings.HasPrefix(name, "stable:") {
							seen[name] = true
						} else if !strings.HasPrefix(name, "churn:") {
							t.Fatalf("the scan made up %q", name)
						}
					}
					change := c.add
					if rounds/roundsEachWay%2 == 1 {
						change = c.remove
					}
					apply(change, "churn:"+strconv.Itoa(rounds%roundsEachWay)+":", churn)
				}
				if len(seen) != stable || rounds < 2*roundsEachWay {
					t.Errorf("saw %d of %d in %d calls, want all, a page at a time", len(seen), stable, rounds)
				}
			})
		})
	}
}

//go:build unix

package main

import (
	"os"
	"strings"
	"testing"
)

// The fixture is a data folder in the first format, which every version must open.
// It is never rewritten: a new format gets a fixture of its own.
const (
	fixture     = "testdata/format-1"
	fixtureKeys = "20 keys"
)

func copyFixture(t *testing.T) string {
	t.Helper()
	dir := newDir(t)
	check(t, os.CopyFS(dir, os.DirFS(fixture)))
	return dir
}

// expectTranscript plays a section of the fixture's transcript, whose lines are "command => reply".
func expectTranscript(c *client, section string) {
	c.t.Helper()
	transcript, err := os.ReadFile(fixture + ".txt")
	check(c.t, err)
	_, rest, _ := strings.Cut(string(transcript), "# "+section+"\n")
	lines, _, _ := strings.Cut(rest, "\n\n")
	for line := range strings.SplitSeq(strings.TrimSpace(lines), "\n") {
		command, want, ok := strings.Cut(line, " => ")
		if !ok {
			c.t.Fatalf("bad line %q in section %q", line, section)
		}
		c.expect(command, want)
	}
}

// expectFixture checks what a dump carries too. It ends by using up the jobs.
func expectFixture(c *client) {
	c.t.Helper()
	for _, section := range []string{"keys", "strings and sorted sets", "jobs", "tokens and order"} {
		expectTranscript(c, section)
	}
}

func TestFormat1Opens(t *testing.T) {
	dir := copyFixture(t)
	expectUnchanged(t, dir, func() { expectExit(t, program(t, "check", dir), 0) })
	s := start(t, dir)
	expectTranscript(s.client, "encodings")
	expectFixture(s.client)
	s.kill()
	start(t, dir).expect("EXISTS saved:jobs logged:jobs", "0")
}

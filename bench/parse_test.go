package main

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

func TestIntField(t *testing.T) {
	const text = "# Stats\r\ntotal_x:1\r\ntotal:42\r\nmodel name\t: a: b\nRss:     3 kB\n"
	for name, want := range map[string]int64{"total": 42, "Rss": 3072} {
		if got, err := intField(text, name); err != nil || got != want {
			t.Errorf("%s: got %d, %v, want %d", name, got, err, want)
		}
	}
	for _, name := range []string{"tot", "model name"} {
		if got, err := intField(text, name); err == nil {
			t.Errorf("%s: got %d, want an error", name, got)
		}
	}
}

func TestReadReply(t *testing.T) {
	r := bufio.NewReader(strings.NewReader("+OK\r\n$4\r\na\r\nb\r\n$0\r\n\r\n:12\r\n"))
	for _, want := range []string{"OK", "a\r\nb", "", "12"} {
		if got, err := readReply(r); err != nil || got != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
	for _, in := range []string{"", "\n", ":1", "-ERR no\r\n", "$-1\r\n", "$5\r\nab", "$99999999999\r\n", "*0\r\n"} {
		if got, err := readReply(bufio.NewReader(strings.NewReader(in))); err == nil {
			t.Errorf("%q: got %q, want an error", in, got)
		}
	}
}

func TestParseOptions(t *testing.T) {
	o, err := parseOptions(strings.Fields("-members 9 zset -rounds 5"), io.Discard)
	if err != nil || o.members != 9 || o.rounds != 5 || len(o.suites) != 1 {
		t.Errorf("got %+v, %v", o, err)
	}
	for args, want := range map[string]string{
		"nosuch":              `"nosuch"`,
		"-rounds 0":           "at least 1",
		"-members 1000000001": "at most",
		"-jobs 0":             "at least 1",
		"-window 0s":          "-window",
		"-write p.md -only x": "cannot go with -only",
		"-write nosuch.md":    "nosuch.md",
		"-only (":             "-only",
		"zset -what":          "-what",
	} {
		if _, err := parseOptions(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %s", args, err, want)
		}
	}
}

func TestReadList(t *testing.T) {
	r := bufio.NewReader(strings.NewReader("*3\r\n$1\r\nk\r\n*2\r\n:1\r\n$-1\r\n+x\r\n*-1\r\n*0\r\n:7\r\n"))
	for _, want := range []string{"k 1 x", "", "", "7"} {
		if got, err := readList(r); err != nil || strings.Join(got, " ") != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
	for _, in := range []string{"", "\n", "*2\r\n:1\r\n", "*1\r\n-ERR no\r\n", "$5\r\nab", "$-2\r\n", "%1\r\n"} {
		if got, err := readList(bufio.NewReader(strings.NewReader(in))); err == nil {
			t.Errorf("%q: got %q, want an error", in, got)
		}
	}
}

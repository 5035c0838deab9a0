package main

import (
	"bytes"
	"strings"
	"testing"
	"time"
)

func TestProgressIsALineASecond(t *testing.T) {
	const megabyte = 1 << 20
	for total, want := range map[int64]string{
		4 * megabyte: "reading a.rdb\nreading a.rdb: 2 MB (50%)\nreading a.rdb: 4 MB (100%)\n",
		0:            "reading a.rdb\nreading a.rdb: 2 MB\nreading a.rdb: 4 MB\n",
	} {
		var out strings.Builder
		now := time.Unix(0, 0)
		r := &progressReader{
			source:   bytes.NewReader(make([]byte, 4*megabyte)),
			progress: startProgress(&out, "a.rdb", func() time.Time { return now }),
			total:    total,
		}
		for range 4 {
			now = now.Add(progressInterval / 2)
			if _, err := r.Read(make([]byte, megabyte)); err != nil {
				t.Fatal(err)
			}
		}
		if out.String() != want {
			t.Errorf("with a total of %d: got %q, want %q", total, out.String(), want)
		}
	}
}

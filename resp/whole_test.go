package resp

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

// FuzzAppendCommand wants just the arrays that a Parser takes whole, less the empty ones.
func FuzzAppendCommand(f *testing.F) {
	whole := "*4\r\n$4\r\nZADD\r\n$0\r\n\r\n$10\r\n0123456789\r\n$100\r\n" + strings.Repeat("x", 100) + "\r\n"
	for n := range len(whole) + 1 {
		f.Add([]byte(whole[:n]))
	}
	for _, odd := range []string{
		whole + whole, "PING\r\n", "*0\r\n", "*-1\r\n", "*1\r\n$-1\r\n\r\n", "*1\r\n$01\r\na\r\n", "*1\r\n$:\r\n0123456789\r\n",
		"*1\r\n:1\r\na\r\n", "*1\r\n$1\rxaxx", "*1\r\n$999999999999999999\r\n", "*999999999999999999\r\n$1\r\na\r\n",
	} {
		f.Add([]byte(odd))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		want, wantN, _ := new(Parser).Parse(in)
		if len(want) == 0 || in[0] != '*' {
			want, wantN = nil, 0
		}
		earlier := [][]byte{[]byte("earlier")}
		got, n := AppendCommand(earlier, in)
		if n != wantN || !slices.EqualFunc(got, slices.Concat(earlier, want), bytes.Equal) {
			t.Errorf("%q: got %q in %d bytes, want %q in %d", in, got[1:], n, want, wantN)
		}
	})
}

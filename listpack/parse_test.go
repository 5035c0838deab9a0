package listpack

import (
	"encoding/binary"
	"strings"
	"testing"
)

// framed puts a true header and a terminator around entries.
func framed(count uint16, entries string) []byte {
	b := binary.LittleEndian.AppendUint32(nil, uint32(len(entries)+len(emptyList)))
	b = binary.LittleEndian.AppendUint16(b, count)
	return append(append(b, entries...), terminator)
}

func TestParseNamesTheFault(t *testing.T) {
	for _, c := range []struct {
		input []byte
		want  string
	}{
		{nil, "too few"},
		{[]byte(emptyList + "\xff"), "says 7 bytes, found 8"},
		{[]byte("\x07\x00\x00\x00\x00\x00\x00"), "no terminator"},
		{framed(2, "\x01\x01"), "says 2 entries, found 1"},
		{framed(1, "\xf5\x01"), "unknown encoding"},
		{framed(1, "\x01\x01\xff"), "byte 8 has an unknown encoding"},
		{framed(1, "\x01"), "past the end"},
		{framed(1, "\x83ab"), "past the end"},
		{framed(1, "\xe0"), "past the end"},
		{framed(1, "\xf0\x00"), "past the end"},
		{framed(1, "\xf0\xff\xff\xff\xff\x04"), "past the end"},
		{framed(1, "\xf4\x00\x09"), "past the end"},
		{framed(1, "\x01\x81"), "back length"},
	} {
		if _, err := Parse(c.input); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Parse(%q): %v, want %q", c.input, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(emptyList))
	f.Add([]byte(List(nil).Append(Int(1), Int(-1), Int(1<<20), Int(1<<40), String(nil), String(make([]byte, 130)))))
	f.Add([]byte("\xf0\x01\x00\x00\x00a\x06\xe0\x01b\x03\xf1\x01\x00\x03"))
	f.Fuzz(func(t *testing.T, input []byte) {
		// Framing the input as well lets mutations get past the header.
		for _, b := range [][]byte{framed(unknownCount, string(input)), []byte(string(input))} {
			l, err := Parse(b)
			if err != nil {
				continue
			}
			texts, _ := walk(t, l)
			if len(texts) > 0 {
				if _, _, ok := l.Find(l.First(), String([]byte(texts[len(texts)-1])), 0); !ok {
					t.Fatal("the last entry was not found")
				}
			}
			if _, err := Parse(l.Append(Int(1)).Delete(l.First(), 1)); err != nil {
				t.Fatalf("after an edit: %v", err)
			}
		}
	})
}

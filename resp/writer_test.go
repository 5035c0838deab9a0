package resp

import (
	"math"
	"testing"
)

var replies = []struct {
	write        func(*Writer)
	resp2, resp3 string
}{
	{func(w *Writer) { w.Simple("OK") }, "+OK\r\n", "+OK\r\n"},
	{func(w *Writer) { w.Error("ERR no") }, "-ERR no\r\n", "-ERR no\r\n"},
	{func(w *Writer) { w.Int(math.MinInt64) }, ":-9223372036854775808\r\n", ":-9223372036854775808\r\n"},
	{func(w *Writer) { w.Bulk(nil) }, "$0\r\n\r\n", "$0\r\n\r\n"},
	{func(w *Writer) { w.BulkString("a\r\n") }, "$3\r\na\r\n\r\n", "$3\r\na\r\n\r\n"},
	{func(w *Writer) { w.Double(1.5e-7) }, "$6\r\n1.5e-7\r\n", ",1.5e-7\r\n"},
	{func(w *Writer) { w.Double(1800000061.25) }, "$13\r\n1800000061.25\r\n", ",1800000061.25\r\n"},
	{func(w *Writer) { w.Bulk([]byte("0123456789")) }, "$10\r\n0123456789\r\n", "$10\r\n0123456789\r\n"},
	{func(w *Writer) { w.Double(math.Inf(-1)) }, "$4\r\n-inf\r\n", ",-inf\r\n"},
	{func(w *Writer) { w.Verbatim("a\nb") }, "$3\r\na\nb\r\n", "=7\r\ntxt:a\nb\r\n"},
	{func(w *Writer) { w.Null() }, "$-1\r\n", "_\r\n"},
	{func(w *Writer) { w.NullArray() }, "*-1\r\n", "_\r\n"},
	{func(w *Writer) { w.Array(12) }, "*12\r\n", "*12\r\n"},
	{func(w *Writer) { w.Map(6) }, "*12\r\n", "%6\r\n"},
	{func(w *Writer) { w.Set(2) }, "*2\r\n", "~2\r\n"},
	{func(w *Writer) { w.Push(2) }, "*2\r\n", ">2\r\n"},
	{func(w *Writer) { w.InsertArray(w.Len(), 0) }, "*0\r\n", "*0\r\n"},
	{func(w *Writer) { w.InsertBulk(w.Len(), []byte("17")) }, "$2\r\n17\r\n", "$2\r\n17\r\n"},
	{func(w *Writer) { w.BulkAndScore([]byte("a"), 70) }, "$1\r\na\r\n$2\r\n70\r\n", "$1\r\na\r\n$2\r\n70\r\n"},
	{func(w *Writer) { w.BulkAndScore(nil, -0.5) }, "$0\r\n\r\n$4\r\n-0.5\r\n", "$0\r\n\r\n$4\r\n-0.5\r\n"},
	{func(w *Writer) { w.Raw([]byte(":1\r\n")) }, ":1\r\n", ":1\r\n"},
}

// eachReply calls check for every kind of reply in both protocols.
func eachReply(check func(w *Writer, write func(*Writer), want string)) {
	for _, r := range replies {
		for version, want := range map[int]string{2: r.resp2, 3: r.resp3} {
			var w Writer
			w.SetProtocol(version)
			check(&w, r.write, want)
		}
	}
}

func TestReplies(t *testing.T) {
	eachReply(func(w *Writer, write func(*Writer), want string) {
		allocs := testing.AllocsPerRun(10, func() {
			w.Truncate(0)
			write(w)
		})
		if string(w.Bytes()) != want || allocs > 0 {
			t.Errorf("RESP%d: got %q with %v allocations, want %q", w.Protocol(), w.Bytes(), allocs, want)
		}
	})
}

func TestLimitIsExactAndSticky(t *testing.T) {
	eachReply(func(w *Writer, write func(*Writer), want string) {
		expect := func(when, bytes string, overflowed bool) {
			if string(w.Bytes()) != bytes || w.Overflowed() != overflowed {
				t.Errorf("%q %s: got %q, overflowed %v", want, when, w.Bytes(), w.Overflowed())
			}
		}
		w.SetLimit(len(want) - 1)
		write(w)
		expect("one byte over the limit", "", true)
		w.SetLimit(len(want))
		write(w)
		expect("after an overflow", "", true)
		w.Truncate(0)
		write(w)
		expect("at the limit", want, false)
	})
}

func TestOversizedBulkIsNotCopied(t *testing.T) {
	var w Writer
	w.SetLimit(100)
	big := make([]byte, 1<<20)
	allocs := testing.AllocsPerRun(2, func() {
		w.Truncate(0)
		w.Bulk(big)
	})
	if allocs > 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestTextCannotEndItsLine(t *testing.T) {
	var w Writer
	w.Error("ERR '\r\n+OK\xff'")
	w.Simple("a\nb")
	if got, want := string(w.Bytes()), "-ERR '  +OK\xff'\r\n+a b\r\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInsertArrayAndSwap(t *testing.T) {
	var w Writer
	w.Simple("OK")
	at := w.Len()
	w.Int(1)
	w.Int(2)
	w.InsertArray(at, 2)
	first := w.Swap([]byte("stale"))
	w.Int(3)
	if string(first) != "+OK\r\n*2\r\n:1\r\n:2\r\n" || string(w.Bytes()) != ":3\r\n" {
		t.Errorf("got %q, then %q", first, w.Bytes())
	}
}

package resp

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"
)

// transcribe feeds input to p in reads of the sizes that nextRead gives, and
// describes what comes out. A trailing "..." is an incomplete command.
func transcribe(p Parser, input string, nextRead func() int) string {
	var out []string
	var pending []byte
	for input != "" {
		size := min(nextRead(), len(input))
		pending, input = append(pending, input[:size]...), input[size:]
		if len(pending) < 256 { // move the bytes, and spoil where they were
			old := pending
			pending = slices.Clone(pending)
			clear(old)
		}
		for {
			args, n, err := p.Parse(pending)
			if err != nil {
				return strings.Join(append(out, strings.TrimPrefix(err.Error(), "Protocol error: ")), " ")
			}
			if n == 0 {
				break
			}
			out, pending = append(out, fmt.Sprintf("%q", args)), pending[n:]
		}
	}
	if len(pending) > 0 {
		out = append(out, "...")
	}
	return strings.Join(out, " ")
}

func readsOf(size int) func() int { return func() int { return size } }

// What Redis 8.8 makes of each input.
var transcripts = []struct{ input, want string }{
	{"*2\r\n$4\r\nECHO\r\n$0\r\n\r\n*1\r\n$4\r\n\r\n\x00*\r\n", `["ECHO" ""] ["\r\n\x00*"]`},
	{"*1\r\n$4\r\nPINGxxPING\r\n", `["PING"] ["PING"]`},
	{"*1\rx$4\rxPING\r\n", `["PING"]`},
	{"*0\r\n*-1\r\n*-9223372036854775808\r\nPING\r\n", `[] [] [] ["PING"]`},
	{"*1\n$4\nPING\n", "..."},
	{"*1\x00\r\nPING\r\n", "..."},
	{"*2147483647\r\n$536870912\r\n", "..."},
	{"PING\r\n*2147483648\r\nPING\r\n", `["PING"] invalid multibulk length`},
	{"*-9223372036854775809\r\n", "invalid multibulk length"},
	{"*\r\n", "invalid multibulk length"},
	{"*+1\r\n", "invalid multibulk length"},
	{"*01\r\n", "invalid multibulk length"},
	{"*-0\r\n", "invalid multibulk length"},
	{"*1\r\n+\r", "..."},
	{"*1\r\n+PING\r\n", "expected '$', got '+'"},
	{"*1\r\n\r\n", "expected '$', got ' '"},
	{"*1\r\n\xff\r\n", "expected '$', got '\xff'"},
	{"*1\r\n$\r\n", "invalid bulk length"},
	{"*1\r\n$-1\r\n", "invalid bulk length"},
	{"*1\r\n$01\r\na\r\n", "invalid bulk length"},
	{"*1\r\n$4\x00\r\nPING\r\n", "invalid bulk length"},
	{"*1\r\n$536870913\r\n", "invalid bulk length"},
	{"*1\r\n$9223372036854775807\r\n", "invalid bulk length"},
	{"*1\r\n$18446744073709551617\r\na\r\n", "invalid bulk length"},

	{"\n \r\nPING\n", `[] [] ["PING"]`},
	{" a\tb\rc  \r\n", `["a" "b" "c"]`},
	{"\va\vb \f\"c\"\v\n", `["a\vb" "c"]`},
	{`a"b c" "" ''` + "\n", `["ab c" "" ""]`},
	{`"\x41\xZ\x4\n\r\t\b\a\q\"\\'"` + "\n", `["AxZx4\n\r\t\b\aq\"\\'"]`},
	{`'a\'b\n"' c\n` + "\n", `["a'b\\n\"" "c\\n"]`},
	{"echo \"a\r\n", "unbalanced quotes in request"},
	{"echo \"a\"b\r\n", "unbalanced quotes in request"},
	{"echo 'a''b'\r\n", "unbalanced quotes in request"},
	{"echo \"a\\\n", "unbalanced quotes in request"},
	{"echo a\x00b\r\nPING\r\n", "..."},
}

func TestParse(t *testing.T) {
	for _, tt := range transcripts {
		for size := 1; size <= len(tt.input); size++ {
			if got := transcribe(Parser{}, tt.input, readsOf(size)); got != tt.want {
				t.Errorf("%q in reads of %d: got %s, want %s", tt.input, size, got, tt.want)
				break
			}
		}
	}
}

// Redis 8.8 is laxer in two cases: it takes a longer line if the read that
// passes the limit also ends it, and it never answers an overlong bulk count.
func TestLongLines(t *testing.T) {
	line := strings.Repeat("1", maxLineLen)
	for _, tt := range []struct{ input, want string }{
		{line, "..."},
		{line + "\n", `["` + line + `"]`},
		{line + "1", "too big inline request"},
		{line + "1\n", "too big inline request"},
		{"\x00\n" + line, "too big inline request"},
		{"*" + line[1:], "..."},
		{"*" + line, "too big mbulk count string"},
		{"*1\r\n$" + line[1:], "..."},
		{"*1\r\n$" + line, "too big bulk count string"},
	} {
		for _, size := range []int{1, 1000, math.MaxInt} {
			if got := transcribe(Parser{}, tt.input, readsOf(size)); got != tt.want {
				t.Errorf("%.10q (%d bytes) in reads of %d: got %.40s, want %.40s", tt.input, len(tt.input), size, got, tt.want)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	for input, want := range map[string]string{
		"*2\r\n$3\r\nabc\r\n$0\r\n\r\n":        `["abc" ""]`,
		"*1\r\n$4\r\nabcd\r\n":                 "invalid bulk length",
		"*3\r\n$0\r\n\r\n$0\r\n\r\n$0\r\n\r\n": "invalid multibulk length",
	} {
		for _, size := range []int{1, math.MaxInt} {
			if got := transcribe(Parser{MaxArgs: 2, MaxBulkLen: 3}, input, readsOf(size)); got != want {
				t.Errorf("%q in reads of %d: got %s, want %s", input, size, got, want)
			}
		}
	}
}

func TestLimitLoweredMidCommand(t *testing.T) {
	in := []byte("*2\r\n$4\r\nECHO\r\n$1\r\na\r\n")
	var p Parser
	if _, n, err := p.Parse(in[:len(in)-1]); n != 0 || err != nil {
		t.Fatalf("incomplete command: %d, %v", n, err)
	}
	p.MaxArgs, p.MaxBulkLen = 1, 1
	if args, n, err := p.Parse(in); len(args) != 2 || n != len(in) || err != nil {
		t.Errorf("got %q, %d, %v", args, n, err)
	}
}

func TestArgumentsDoNotShareCapacity(t *testing.T) {
	for _, in := range []string{"a b\n", "*2\r\n$1\r\na\r\n$1\r\nb\r\n"} {
		args, _, _ := new(Parser).Parse([]byte(in))
		if len(args) != 2 || cap(args[0]) != 1 {
			t.Errorf("%q: appending to the first of %q would overwrite the second", in, args)
		}
	}
}

const zadd = "*4\r\n$4\r\nZADD\r\n$4\r\njobs\r\n$13\r\n1800000000000\r\n$14\r\nm:000000123456\r\n"

func TestParseDoesNotAllocate(t *testing.T) {
	for _, s := range []string{zadd, `ZADD jobs 1 "a\x41"` + "\r\n"} {
		var p Parser
		in := []byte(s)
		allocs := testing.AllocsPerRun(10, func() {
			for _, size := range []int{len(in), len(in) / 2, len(in)} {
				if _, _, err := p.Parse(in[:size]); err != nil {
					t.Fatal(err)
				}
			}
		})
		if allocs > 0 {
			t.Errorf("%q: %v allocations", s, allocs)
		}
	}
}

func TestDeclaredLengthsTakeNoMemory(t *testing.T) {
	in := []byte("*2147483647\r\n$536870912\r\nabc")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, n, err := new(Parser).Parse(in)
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; n != 0 || err != nil || taken > 64<<10 {
		t.Errorf("got %d, %v, and took %d bytes", n, err, taken)
	}
}

// A parser that started over at each read would not finish this.
func TestHugeCommandInSmallReads(t *testing.T) {
	const count = 500_000
	in := append(fmt.Appendf(nil, "*%d\r\n", count), bytes.Repeat([]byte("$1\r\na\r\n"), count)...)
	var p Parser
	for size := 1; size < len(in); size += 5 {
		if _, n, err := p.Parse(in[:size]); n != 0 || err != nil {
			t.Fatalf("after %d bytes: %d, %v", size, n, err)
		}
	}
	if args, n, err := p.Parse(in); len(args) != count || n != len(in) || err != nil {
		t.Fatalf("got %d arguments, %d, %v", len(args), n, err)
	}
	if cap(p.args) > retainedArgs {
		t.Errorf("kept room for %d arguments", cap(p.args))
	}
}

func TestParserLetsGoOfInput(t *testing.T) {
	var p Parser
	parse := func(size int) weak.Pointer[byte] {
		in := fmt.Appendf(nil, "*1\r\n$%d\r\n%s\r\n", size, make([]byte, size))
		if _, n, err := p.Parse(in); n != len(in) {
			t.Fatalf("got %d, %v", n, err)
		}
		return weak.Make(&in[0])
	}
	huge := parse(retainedInput)
	runtime.GC()
	if huge.Value() != nil {
		t.Error("a huge command is still held")
	}
	small := parse(100)
	if _, _, err := p.Parse(nil); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if small.Value() != nil {
		t.Error("a command is still held after Parse(nil)")
	}
	runtime.KeepAlive(&p)
}

func FuzzChunking(f *testing.F) {
	for _, tt := range transcripts {
		f.Add(tt.input, []byte{2, 0, 7}, uint8(0))
	}
	f.Fuzz(func(t *testing.T, input string, sizes []byte, limit uint8) {
		p := Parser{MaxArgs: int(limit), MaxBulkLen: int(limit)}
		want := transcribe(p, input, readsOf(math.MaxInt))
		got := transcribe(p, input, func() int {
			size := 1
			if len(sizes) > 0 {
				size, sizes = size+int(sizes[0]), sizes[1:]
			}
			return size
		})
		if got != want {
			t.Errorf("in pieces: %s\nwhole: %s", got, want)
		}
	})
}

func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("ZADD,jobs,,\r\n"))
	f.Fuzz(func(t *testing.T, joined []byte) {
		want := bytes.Split(joined, []byte(","))
		var w Writer
		w.Array(len(want))
		for _, arg := range want {
			w.Bulk(arg)
		}
		got, n, err := new(Parser).Parse(w.Bytes())
		if err != nil || n != w.Len() || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("%q: got %q, %d, %v", w.Bytes(), got, n, err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	var p Parser
	in := []byte(zadd)
	b.SetBytes(int64(len(in)))
	for b.Loop() {
		if _, n, _ := p.Parse(in); n != len(in) {
			b.Fatal(n)
		}
	}
}

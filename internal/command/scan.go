package command

import (
	"bytes"
	"math"
	"strconv"

	"github.com/zdelay/zdelay/internal/glob"
	"github.com/zdelay/zdelay/resp"
)

// A scan is one step of SCAN or its kin: the options, and what was found.
type scan struct {
	count    int
	pattern  []byte
	filtered bool   // by pattern
	typeName []byte // nil matches all

	found   resp.Writer
	entries int
}

func parseCursor(arg []byte) (uint64, error) {
	// Redis uses strtoull, which skips leading space and a plus.
	digits := bytes.TrimPrefix(bytes.TrimLeft(arg, " \t\n\v\f\r"), []byte("+"))
	cursor, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil {
		return 0, Error("ERR invalid cursor")
	}
	return cursor, nil
}

func parseScan(args [][]byte, ofKeys bool) (scan, error) {
	s := scan{count: 10}
	for ; len(args) > 0; args = args[2:] {
		switch option := args[0]; {
		case Is(option, "novalues"):
			return s, Error("ERR NOVALUES option can only be used in HSCAN")
		case len(args) < 2:
			return s, ErrSyntax
		case Is(option, "count"):
			count, err := ParseInt(args[1])
			if err != nil {
				return s, err
			}
			if count < 1 {
				return s, ErrSyntax
			}
			s.count = atMost(count, math.MaxInt32)
		case Is(option, "match"):
			if err := s.setPattern(args[1]); err != nil {
				return s, err
			}
		case Is(option, "type") && ofKeys:
			s.typeName = args[1]
		default:
			return s, ErrSyntax
		}
	}
	return s, nil
}

// CheckPattern refuses a pattern that could keep the server busy for minutes.
func CheckPattern(pattern []byte) error {
	if !glob.Affordable(pattern) {
		return Errorf("ERR pattern has over %d bytes with ?, [ or \\ between two stars", glob.MaxWildPiece)
	}
	return nil
}

func (s *scan) setPattern(pattern []byte) error {
	s.pattern, s.filtered = pattern, true
	return CheckPattern(pattern)
}

func (s *scan) matches(name []byte) bool { return !s.filtered || glob.Match(s.pattern, name) }

func (s *scan) add(text []byte) {
	s.found.Bulk(text)
	s.entries++
}

func (s *scan) reply(c *Call, next uint64) error {
	var digits [20]byte
	c.Reply.Array(2)
	c.Reply.Bulk(strconv.AppendUint(digits[:0], next, 10))
	c.Reply.Array(s.entries)
	c.Reply.Raw(s.found.Bytes())
	return nil
}

package resp

import (
	"encoding/hex"
	"slices"
)

// parseInline reads a line of words, which may be quoted.
func (p *Parser) parseInline(in []byte) (int, error) {
	end := p.findLineEnd(in, '\n', true)
	switch {
	case end < 0 && len(in) > maxLineLen:
		return 0, errLongInline
	case end < 0:
		return 0, nil
	}
	// Unquoting never lengthens a word, so text does not move under the arguments.
	text := slices.Grow(p.text[:0], end)
	if cap(text) <= retainedText {
		p.text = text
	}
	for line := skipSpace(in[:end]); len(line) > 0; line = skipSpace(line) {
		start := len(text)
		var ok bool
		if text, line, ok = appendWord(text, line); !ok {
			return 0, errQuotes
		}
		p.args = append(p.args, slices.Clip(text[start:]))
	}
	return end + 1, nil
}

// appendWord appends the first word of line. A quote may open anywhere in a
// word, but must close at its end.
func appendWord(dst, line []byte) (word, rest []byte, ok bool) {
	for i, c := range line {
		switch c {
		case ' ', '\t', '\r': // other space may precede a word but does not end one
			return dst, line[i:], true
		case '"', '\'':
			return appendQuoted(dst, line[i+1:], c)
		}
		dst = append(dst, c)
	}
	return dst, nil, true
}

// appendQuoted appends what precedes the closing quote.
func appendQuoted(dst, line []byte, quote byte) (word, rest []byte, ok bool) {
	for len(line) > 0 {
		c, size := line[0], 1
		switch {
		case c == quote:
			return dst, line[1:], len(line) == 1 || isSpace(line[1])
		case c != '\\' || len(line) == 1:
		case quote == '"':
			c, size = unescape(line)
		case line[1] == quote:
			c, size = quote, 2
		}
		dst, line = append(dst, c), line[size:]
	}
	return dst, nil, false
}

// unescape decodes the backslash sequence at the start of s.
func unescape(s []byte) (c byte, size int) {
	switch s[1] {
	case 'a':
		return '\a', 2
	case 'b':
		return '\b', 2
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	case 'x':
		var decoded [1]byte
		if n, _ := hex.Decode(decoded[:], s[2:min(len(s), 4)]); n == 1 {
			return decoded[0], 4
		}
	}
	return s[1], 2
}

func skipSpace(s []byte) []byte {
	for len(s) > 0 && isSpace(s[0]) {
		s = s[1:]
	}
	return s
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

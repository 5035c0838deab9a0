// Package glob matches byte strings against the patterns of KEYS and SCAN.
//
// A star stands for any run of bytes. Every other token stands for one byte: a
// question mark, a class such as [abc], [^abc] or [a-c], a byte after a
// backslash, or a plain byte. No pattern is invalid, and the corners are Redis's:
//   - A class that is not closed runs to the end of the pattern.
//   - A range may be reversed, may end in "]", and orders bytes as signed, as
//     Redis does on x86.
//   - The empty text matches only "" and "*".
//   - A pattern with more than 1000 pieces after stars matches nothing.
//
// Stars cut a pattern into pieces of fixed width. The first and last are tied to
// the text's ends, and the leftmost place is the best for each of the others, so
// nothing backtracks. The work is linear, but for a piece between two stars that
// is not plain bytes: finding that takes up to len(text) * len(piece) / 64 steps.
package glob

import "bytes"

const maxPieces = 1000

// Match reports whether the whole of text matches pattern.
func Match(pattern, text []byte) bool { return match(pattern, text, false) }

// MatchFold is like Match but ignores ASCII case, except in bytes that are
// escaped inside a class.
func MatchFold(pattern, text []byte) bool { return match(pattern, text, true) }

// MaxWildPiece is the longest piece that [Affordable] allows between two stars,
// unless it is plain bytes.
const MaxWildPiece = 4096

// Affordable reports whether Match takes time linear in the text for pattern,
// with a small factor.
func Affordable(pattern []byte) bool {
	_, pattern = cutPiece(pattern, false)
	for len(pattern) > 0 {
		var p piece
		p, pattern = cutPiece(pattern[1:], false)
		if len(pattern) > 0 && p.plain < p.width && len(p.tokens) > MaxWildPiece {
			return false
		}
	}
	return true
}

func match(pattern, text []byte, fold bool) bool {
	if len(text) == 0 {
		return len(pattern) == 0 || string(pattern) == "*"
	}
	first, pattern := cutPiece(pattern, fold)
	if first.width > len(text) || !first.starts(text) {
		return false
	}
	text = text[first.width:]
	if len(pattern) == 0 {
		return len(text) == 0
	}
	for pieces := 1; ; pieces++ {
		for len(pattern) > 0 && pattern[0] == '*' {
			pattern = pattern[1:]
		}
		if len(pattern) == 0 {
			return true
		}
		var p piece
		p, pattern = cutPiece(pattern, fold)
		if p.width > len(text) || pieces > maxPieces {
			return false
		}
		if len(pattern) == 0 {
			return p.starts(text[len(text)-p.width:])
		}
		at := p.index(text)
		if at < 0 {
			return false
		}
		text = text[at+p.width:]
	}
}

// A piece is a run of tokens with no star.
type piece struct {
	tokens []byte
	width  int // bytes of text that it stands for
	plain  int // leading tokens that stand only for themselves
	fold   bool
}

// cutPiece splits pattern before its first star.
func cutPiece(pattern []byte, fold bool) (p piece, rest []byte) {
	n := 0
	for !fold && n < len(pattern) && !special(pattern[n]) {
		n++
	}
	p = piece{width: n, plain: n, fold: fold}
	for n < len(pattern) && pattern[n] != '*' {
		size, _ := matchToken(pattern[n:], 0, false)
		n += size
		p.width++
	}
	p.tokens = pattern[:n]
	return p, pattern[n:]
}

// starts reports whether p matches the start of text, which is long enough.
func (p *piece) starts(text []byte) bool {
	if !bytes.HasPrefix(text, p.tokens[:p.plain]) {
		return false
	}
	tokens := p.tokens[p.plain:]
	for _, c := range text[p.plain:p.width] {
		size, ok := matchToken(tokens, c, p.fold)
		if !ok {
			return false
		}
		tokens = tokens[size:]
	}
	return true
}

// index returns the first place in text where p matches, or -1.
func (p *piece) index(text []byte) int {
	at := bytes.Index(text, p.tokens[:p.plain])
	if at < 0 || p.plain == p.width {
		return at
	}
	for tries := 0; at+p.width <= len(text); at, tries = at+1, tries+1 {
		if tries == triesBeforeSieve {
			return p.sieve(text, at)
		}
		if p.starts(text[at:]) {
			return at
		}
	}
	return -1
}

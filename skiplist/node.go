package skiplist

import (
	"bytes"
	"encoding/binary"
	"math"
)

const (
	maxEntries = 64
	slotSize   = 12

	// longMember is the length from which a member is kept outside the page.
	// It lets a size fit in one byte and an offset in two.
	longMember = 255
)

// A slot describes one entry. For a long member, the size is longMember and the
// offset is an index into the node's side list.
type slot [slotSize]byte

func (s *slot) score() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(s[:])) }
func (s *slot) offset() int    { return int(binary.LittleEndian.Uint16(s[8:])) }
func (s *slot) size() int      { return int(s[10]) }
func (s *slot) mark() uint16   { return binary.LittleEndian.Uint16(s[10:]) }

func (s *slot) setScore(score float64) { binary.LittleEndian.PutUint64(s[:], math.Float64bits(score)) }
func (s *slot) setOffset(offset int)   { binary.LittleEndian.PutUint16(s[8:], uint16(offset)) }
func (s *slot) setMark(mark uint16)    { binary.LittleEndian.PutUint16(s[10:], mark) }

// markOf returns the size and the tag of a member's slot, to be compared as one.
// The tag needs no key: members made to share it cost at most 64 comparisons.
func markOf(member []byte) uint16 {
	const mix = 0x9e3779b97f4a7c15
	var h uint64
	if len(member) < 8 {
		for _, b := range member {
			h = h<<8 | uint64(b)
		}
	} else {
		for rest := member; len(rest) > 8; rest = rest[8:] {
			h = (h ^ binary.LittleEndian.Uint64(rest)) * mix
		}
		h ^= binary.LittleEndian.Uint64(member[len(member)-8:])
	}
	return uint16(h*mix>>56)<<8 | uint16(min(len(member), longMember))
}

// inlineSize returns how many bytes of a page the member itself takes.
func inlineSize(member []byte) int {
	if len(member) >= longMember {
		return 0
	}
	return len(member)
}

// A node is a sorted run of entries. The header fills one cache line.
type node struct {
	page  []byte
	long  [][]byte // long members; nil marks a free place
	link  uint32   // its link on level 0
	count int32
	low   int32 // where the member bytes begin in the page
	text  int32 // how many of them are not holes
}

func (n *node) len() int  { return int(n.count) }
func (n *node) used() int { return n.len()*slotSize + int(n.text) }
func (n *node) free() int { return int(n.low) - n.len()*slotSize }

func (n *node) slot(i int) *slot    { return (*slot)(n.page[i*slotSize:]) }
func (n *node) score(i int) float64 { return n.slot(i).score() }

func (n *node) member(i int) []byte {
	s := n.slot(i)
	start, size := s.offset(), s.size()
	if size == longMember {
		return n.long[start]
	}
	return n.page[start : start+size : start+size]
}

// startsAfter reports whether the first entry sorts after (score, member).
func (n *node) startsAfter(score float64, member []byte) bool {
	first := n.score(0)
	return first > score || first == score && bytes.Compare(n.member(0), member) > 0
}

// find returns the index of member, or -1.
func (n *node) find(member []byte) int {
	mark := markOf(member)
	i := n.nextMarked(0, mark)
	for i >= 0 && !bytes.Equal(n.member(i), member) {
		i = n.nextMarked(i+1, mark)
	}
	return i
}

// nextMarked returns the first index from i on whose slot has the mark, or -1.
func (n *node) nextMarked(i int, mark uint16) int {
	slots := n.page[:n.len()*slotSize]
	for at := i * slotSize; at+slotSize <= len(slots); at += slotSize {
		if (*slot)(slots[at:at+slotSize]).mark() == mark {
			return at / slotSize
		}
	}
	return -1
}

// skipAbove returns an index from which on all scores are above score. It is
// less than one stride past the first such.
func (n *node) skipAbove(score float64) int {
	const stride = 8
	i := n.len()
	for i >= stride && n.score(i-stride) > score {
		i -= stride
	}
	return i
}

// countBelow returns how many scores are below score. A linear scan beats a
// binary search here, since its cache misses overlap and its branch is predictable.
func (n *node) countBelow(score float64) int {
	i := n.skipAbove(score)
	for i > 0 && n.score(i-1) >= score {
		i--
	}
	return i
}

// search returns how many entries sort before (score, member).
func (n *node) search(score float64, member []byte) int {
	end := n.skipAbove(score)
	for end > 0 && n.score(end-1) > score {
		end--
	}
	start := end
	for start > 0 && n.score(start-1) == score {
		start--
	}
	return n.searchMembers(start, end, member)
}

// searchMembers returns the first index in [start, end) whose member is not
// below member, or end.
func (n *node) searchMembers(start, end int, member []byte) int {
	for start < end {
		if mid := (start + end) / 2; bytes.Compare(n.member(mid), member) < 0 {
			start = mid + 1
		} else {
			end = mid
		}
	}
	return start
}

// shift moves the slots [start, end) so that they begin at index to.
func (n *node) shift(start, end, to int) {
	copy(n.page[to*slotSize:], n.page[start*slotSize:end*slotSize])
}

// open makes a gap of count slots at index i. The page must have room.
func (n *node) open(i, count int) {
	n.shift(i, n.len(), i+count)
	n.count += int32(count)
}

// storeInline copies a member into the page and returns its offset.
func (n *node) storeInline(member []byte) int {
	n.low -= int32(len(member))
	n.text += int32(len(member))
	copy(n.page[n.low:], member)
	return int(n.low)
}

// storeLong keeps member itself in the side list and returns its index.
func (n *node) storeLong(member []byte) int {
	for i := range n.long {
		if n.long[i] == nil {
			n.long[i] = member
			return i
		}
	}
	n.long = append(n.long, member)
	return len(n.long) - 1
}

// insert puts a copy of an entry at index i. The page must have room.
func (n *node) insert(i int, score float64, member []byte) {
	n.open(i, 1)
	s := n.slot(i)
	s.setScore(score)
	s.setMark(markOf(member))
	if len(member) < longMember {
		s.setOffset(n.storeInline(member))
	} else {
		own := make([]byte, len(member))
		copy(own, member)
		s.setOffset(n.storeLong(own))
	}
}

// take moves the entries from start on out of src, and puts them at index i.
// The page must have room.
func (n *node) take(i int, src *node, start int) {
	n.open(i, src.len()-start)
	for j := start; j < src.len(); i, j = i+1, j+1 {
		s := n.slot(i)
		*s = *src.slot(j)
		if s.size() < longMember {
			s.setOffset(n.storeInline(src.member(j)))
		} else {
			s.setOffset(n.storeLong(src.member(j)))
		}
	}
	src.remove(start, src.len())
}

// remove deletes the entries [start, end), leaving holes where their members
// were. It returns the bytes that they held outside the page.
func (n *node) remove(start, end int) (outside int) {
	for i := start; i < end; i++ {
		if s := n.slot(i); s.size() < longMember {
			n.text -= int32(s.size())
		} else {
			outside += outsideSize(n.long[s.offset()])
			n.long[s.offset()] = nil
		}
	}
	n.shift(end, n.len(), start)
	n.count -= int32(end - start)
	return outside
}

// reorder gives entry i a new score, moves its slot to suit, and returns its
// new index.
func (n *node) reorder(i int, score float64) int {
	s := *n.slot(i)
	s.setScore(score)
	to := n.search(score, n.member(i))
	if to > i {
		to--
		n.shift(i+1, to+1, i)
	} else {
		n.shift(to, i, to+1)
	}
	*n.slot(to) = s
	return to
}

// packFrom lays the entries out afresh in the node's page, with no holes.
// They are read from old, which must not overlap it.
func (n *node) packFrom(old []byte) {
	page, low := n.page, len(n.page)
	copy(page, old[:n.len()*slotSize])
	for rest := page[:n.len()*slotSize]; len(rest) >= slotSize; rest = rest[slotSize:] {
		if s := (*slot)(rest); s.size() < longMember {
			low -= s.size()
			copy(page[low:], old[s.offset():][:s.size()])
			s.setOffset(low)
		}
	}
	n.low = int32(low)
}

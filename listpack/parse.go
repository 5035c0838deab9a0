package listpack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// Parse checks that b is one whole, well-formed listpack, and returns it as a
// List that can be walked safely in both directions. The List shares b's memory,
// but never writes past len(b).
func Parse(b []byte) (List, error) {
	if len(b) < len(emptyList) {
		return nil, fmt.Errorf("listpack: %d bytes are too few for a header and a terminator", len(b))
	}
	if total := binary.LittleEndian.Uint32(b); uint64(total) != uint64(len(b)) {
		return nil, fmt.Errorf("listpack: header says %d bytes, found %d", total, len(b))
	}
	l := List(slices.Clip(b))
	if l[l.End()] != terminator {
		return nil, errors.New("listpack: no terminator")
	}
	count := 0
	for pos := l.First(); pos < l.End(); pos = l.Next(pos) {
		if fault := l.checkEntry(pos); fault != "" {
			return nil, fmt.Errorf("listpack: entry at byte %d %s", pos, fault)
		}
		count++
	}
	if stated := l.headerCount(); stated != unknownCount && stated != count {
		return nil, fmt.Errorf("listpack: header says %d entries, found %d", stated, count)
	}
	return l, nil
}

// checkEntry says what is wrong with the entry at pos, if anything.
func (l List) checkEntry(pos int) (fault string) {
	const overrun = "runs past the end"
	tag, rest := l[pos], l[pos:l.End()]
	var size uint64 // without the back length
	switch {
	case tag > tagInt64:
		return "has an unknown encoding"
	case shortEntrySizes[tag] != 0:
		size = uint64(shortEntrySizes[tag]) - 1
	case tag == tagString32 && len(rest) < 5:
		return overrun
	default:
		head, length := l.longString(pos)
		size = uint64(head) + uint64(length)
	}
	if size >= uint64(len(rest)) {
		return overrun
	}
	var buf [5]byte
	if !bytes.HasPrefix(rest[size:], appendBackLength(buf[:0], int(size))) {
		return "has a wrong back length"
	}
	return ""
}

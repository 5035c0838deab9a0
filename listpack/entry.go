package listpack

import "encoding/binary"

// The first byte of an entry, with its payload bits clear.
const (
	tagString6  = 0x80
	tagInt13    = 0xC0
	tagString12 = 0xE0
	tagString32 = 0xF0
	tagInt16    = 0xF1
	tagInt24    = 0xF2
	tagInt32    = 0xF3
	tagInt64    = 0xF4
)

// shortEntrySizes maps an entry's first byte to its whole size, or to 0 where
// that byte does not tell. Walking by table leaves no branch to mispredict.
const shortEntrySizes = "" +
	"\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02" + // 0x00
	"\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02" + // 0x10
	"\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02" + // 0x20
	"\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02" + // 0x30
	"\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02" + // 0x40
	"\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02" + // 0x50
	"\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02" + // 0x60
	"\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02\x02" + // 0x70
	"\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\x10\x11" + // 0x80
	"\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f\x20\x21" + // 0x90
	"\x22\x23\x24\x25\x26\x27\x28\x29\x2a\x2b\x2c\x2d\x2e\x2f\x30\x31" + // 0xA0
	"\x32\x33\x34\x35\x36\x37\x38\x39\x3a\x3b\x3c\x3d\x3e\x3f\x40\x41" + // 0xB0
	"\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03" + // 0xC0
	"\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03\x03" + // 0xD0
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" + // 0xE0
	"\x00\x04\x05\x06\x0a\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" // 0xF0

// Read returns the entry at pos and the position after it.
func (l List) Read(pos int) (v Value, next int) {
	tag := l[pos]
	next = pos + int(shortEntrySizes[tag])
	switch {
	case tag < tagString6:
		return Int(int64(tag)), next
	case tag < tagInt13:
		return Value{text: l[pos+1 : next-1 : next-1]}, next
	case tag < tagString12:
		return Int(int64(int16(uint16(tag)<<11|uint16(l[pos+1])<<3) >> 3)), next
	case tag == tagInt64:
		return Int(int64(binary.LittleEndian.Uint64(l[pos+1:]))), next
	case tag == tagInt32:
		return Int(int64(int32(binary.LittleEndian.Uint32(l[pos+1:])))), next
	case tag == tagInt24:
		return Int(int64(int32(binary.LittleEndian.Uint32(l[pos:])) >> 8)), next
	case tag == tagInt16:
		return Int(int64(int16(binary.LittleEndian.Uint16(l[pos+1:])))), next
	}
	head, length := l.longString(pos)
	end := pos + head + int(length)
	return Value{text: l[pos+head : end : end]}, end + backLengthSize(end-pos)
}

// longString returns the sizes of the two parts of a 12-bit or 32-bit string.
func (l List) longString(pos int) (head int, length uint32) {
	if l[pos] == tagString32 {
		return 5, binary.LittleEndian.Uint32(l[pos+1:])
	}
	return 2, uint32(l[pos]&0x0F)<<8 | uint32(l[pos+1])
}

func (l List) afterLongString(pos int) int {
	head, length := l.longString(pos)
	size := head + int(length)
	return pos + size + backLengthSize(size)
}

// entrySize returns the number of bytes that appendEntry adds.
func entrySize(v Value) int {
	size := len(v.text)
	switch {
	case v.text == nil:
		return int(shortEntrySizes[intTag(v.number)])
	case size < 1<<6:
		size++
	case size < 1<<12:
		size += 2
	default:
		size += 5
	}
	return size + backLengthSize(size)
}

// intTag returns the first byte of the shortest entry for n.
func intTag(n int64) byte {
	switch {
	case 0 <= n && n < 1<<7:
		return byte(n)
	case -1<<12 <= n && n < 1<<12:
		return tagInt13 | byte(n>>8)&0x1F
	case -1<<15 <= n && n < 1<<15:
		return tagInt16
	case -1<<23 <= n && n < 1<<23:
		return tagInt24
	case -1<<31 <= n && n < 1<<31:
		return tagInt32
	}
	return tagInt64
}

func appendEntry(dst []byte, v Value) []byte {
	start := len(dst)
	switch length := len(v.text); {
	case v.text == nil:
		tag := intTag(v.number)
		dst = append(dst, tag)
		for i := range shortEntrySizes[tag] - 2 {
			dst = append(dst, byte(v.number>>(8*i)))
		}
	case length < 1<<6:
		dst = append(dst, tagString6|byte(length))
	case length < 1<<12:
		dst = append(dst, tagString12|byte(length>>8), byte(length))
	default:
		dst = binary.LittleEndian.AppendUint32(append(dst, tagString32), uint32(length))
	}
	dst = append(dst, v.text...)
	return appendBackLength(dst, len(dst)-start)
}

func backLengthSize(size int) int {
	switch {
	case size < 1<<7:
		return 1
	case size < 1<<14:
		return 2
	case size < 1<<21:
		return 3
	case size < 1<<28:
		return 4
	}
	return 5
}

func appendBackLength(dst []byte, size int) []byte {
	shift := 7 * (backLengthSize(size) - 1)
	dst = append(dst, byte(size>>shift))
	for shift -= 7; shift >= 0; shift -= 7 {
		dst = append(dst, byte(size>>shift)|0x80)
	}
	return dst
}

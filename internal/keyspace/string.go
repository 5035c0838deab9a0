package keyspace

import (
	"bytes"

	"github.com/zdelay/zdelay/internal/number"
)

// A stringValue is stored one way. The flags are kept only so that OBJECT
// ENCODING can say what Redis would.
type stringValue struct {
	data    []byte
	patched bool // changed in place, which Redis calls raw
	textual bool // never called an integer, though it may look like one
}

func (s *stringValue) typeName() string { return "string" }
func (s *stringValue) empty() bool      { return false }

func (s *stringValue) Size() int {
	const header = 32
	return header + cap(s.data)
}

func (s *stringValue) encoding(key []byte) string {
	const embeddedRoom = 41 // for the key and the string together
	switch _, isInt := number.ParseInt(s.data); {
	case isInt && !s.patched && !s.textual:
		return "int"
	case !s.patched && len(key)+len(s.data) <= embeddedRoom:
		return "embstr"
	default:
		return "raw"
	}
}

func (s *stringValue) clone() value {
	twin := *s
	twin.data = bytes.Clone(s.data)
	return &twin
}

// SetString makes key hold a copy of data, whatever it held before.
func (db *DB) SetString(key, data []byte, expiry Expiry) {
	db.put(key, &stringValue{data: bytes.Clone(data)}, expiry)
}

// String is a handle on a key that holds a string or does not exist. Changes
// made through it keep the key's expiry.
type String struct {
	place
	value *stringValue
}

// String returns a handle on key, or ErrWrongType.
func (db *DB) String(key []byte) (String, error) {
	p, v, err := locate[*stringValue](db, key)
	return String{p, v}, err
}

// Bytes returns the string, which the caller must neither change nor keep.
func (s *String) Bytes() []byte {
	if s.value == nil {
		return nil
	}
	return s.value.data
}

// SetInt replaces the string with the digits of an integer.
func (s *String) SetInt(digits []byte) { s.overwrite(digits, false) }

// SetFloat replaces the string with the digits of a float.
func (s *String) SetFloat(digits []byte) { s.overwrite(digits, true) }

func (s *String) overwrite(digits []byte, textual bool) {
	before := s.openString()
	*s.value = stringValue{data: append(s.value.data[:0], digits...), textual: textual}
	s.commit(s.value, before)
}

// Patch writes data at offset, and fills any gap before it with zeros.
func (s *String) Patch(offset int, data []byte) {
	before := s.openString()
	v := s.value
	if missing := offset + len(data) - len(v.data); missing > 0 {
		v.data = append(v.data, make([]byte, missing)...)
	}
	copy(v.data[offset:], data)
	v.patched = true
	s.commit(v, before)
}

func (s *String) openString() (sizeBefore int) {
	if s.value == nil {
		s.value = new(stringValue)
	}
	return s.open(s.value)
}

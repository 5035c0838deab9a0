package config

import "math"

// Hashes is the settings about the encodings of hashes.
type Hashes struct {
	HashMaxListpackEntries int
	HashMaxListpackValue   int
}

func (h *Hashes) settings() table {
	return table{{
		name: "hash-max-listpack-entries", aliases: []string{"hash-max-ziplist-entries"},
		initial: "512", mutable: true,
		help:  "Most fields of a hash in the compact encoding.",
		value: integer{&h.HashMaxListpackEntries, 0, math.MaxInt},
	}, {
		name: "hash-max-listpack-value", aliases: []string{"hash-max-ziplist-value"},
		initial: "64", mutable: true,
		help:  "Longest field or value of a hash in the compact encoding, in bytes.",
		value: size{&h.HashMaxListpackValue, 0, math.MaxInt},
	}}
}

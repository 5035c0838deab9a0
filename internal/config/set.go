package config

import "math"

// Sets is the settings about the encodings of sets.
type Sets struct {
	SetMaxIntsetEntries   int
	SetMaxListpackEntries int
	SetMaxListpackValue   int
}

func (s *Sets) settings() table {
	return table{{
		name: "set-max-intset-entries", initial: "512", mutable: true,
		help:  "Most members of a set of integers in the compact encoding.",
		value: integer{&s.SetMaxIntsetEntries, 0, math.MaxInt},
	}, {
		name: "set-max-listpack-entries", initial: "128", mutable: true,
		help:  "Most members of any other set in the compact encoding.",
		value: integer{&s.SetMaxListpackEntries, 0, math.MaxInt},
	}, {
		name: "set-max-listpack-value", initial: "64", mutable: true,
		help:  "Longest member of a set in the compact encoding, in bytes.",
		value: integer{&s.SetMaxListpackValue, 0, math.MaxInt},
	}}
}

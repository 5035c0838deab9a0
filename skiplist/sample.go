package skiplist

import (
	"math/rand/v2"
	"runtime"
	"slices"
)

// maxDraws is the most draws, on average, that are cheaper than a descent.
const maxDraws = 4

// Sample fills picks with cursors on distinct entries, each choice and each order
// being equally likely. It is meant for a few, since it compares every two. It
// panics if the list has too few entries.
func (l *List) Sample(rng *rand.Rand, picks []Cursor) {
	l.mustBeRange(0, len(picks))
	for i := 0; i < len(picks); {
		if picks[i] = l.random(rng); !slices.Contains(picks[:i], picks[i]) {
			i++
		}
	}
	// Loading the entries in a loop of their own lets the misses overlap.
	var sum byte
	for _, c := range picks {
		if member := c.Member(); len(member) > 0 {
			sum += member[0] + member[len(member)-1]
		}
	}
	runtime.KeepAlive(sum)
}

// random draws from all the slots that nodes could have until it hits an entry.
// Where too many of them are vacant, it draws a rank.
func (l *List) random(rng *rand.Rand) Cursor {
	slots := uint64(l.peak) * maxEntries
	if slots > maxDraws*uint64(l.length) {
		return l.At(rng.IntN(l.length))
	}
	for {
		at := rng.Uint64N(slots)
		id, i := uint32(at/maxEntries), int(at%maxEntries)
		if live, ok := l.nodes.Next(id); ok && live == id && i < l.nodes.At(id).len() {
			return l.cursor(id, i)
		}
	}
}

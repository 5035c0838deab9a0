package skiplist

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func TestFill(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	l := New(nil) // emptied and used again, with or without an idle node
	for _, n := range []int{0, 1, 63, 2, 64, 65, 128, 20_000, 3} {
		entries := make([]Entry, n)
		for i := range entries {
			padding := rng.IntN(10) * rng.IntN(2) * rng.IntN(40)
			entries[i] = Entry{fmt.Appendf(nil, "%05d%*s", i, padding, ""), float64(i / 100)}
		}
		l.Fill(entries)
		checkInvariants(t, l)
		if l.Len() != n {
			t.Fatalf("Len = %d, want %d", l.Len(), n)
		}
		for rank, e := range entries {
			if c := l.Seek(e.Score, e.Member); c.Rank() != rank || string(c.Member()) != string(e.Member) {
				t.Fatalf("entry %d of %d is %q at rank %d", rank, n, c.Member(), c.Rank())
			}
		}
		l.DeleteRange(0, n)
	}
}

func TestFillRefusesBadEntries(t *testing.T) {
	a, b := []byte("a"), []byte("b")
	for name, fill := range map[string]func(*List){
		"NaN":             func(l *List) { l.Fill([]Entry{{a, math.NaN()}}) },
		"scores descend":  func(l *List) { l.Fill([]Entry{{a, 2}, {b, 1}}) },
		"members descend": func(l *List) { l.Fill([]Entry{{b, 1}, {a, 1}}) },
		"entry twice":     func(l *List) { l.Fill([]Entry{{a, 1}, {a, 1}}) },
		"list not empty":  func(l *List) { l.Insert(1, a); l.Fill([]Entry{{b, 2}}) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("Fill did not panic")
				}
			}()
			fill(New(nil))
		})
	}
}

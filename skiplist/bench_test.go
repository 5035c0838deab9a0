package skiplist

import (
	"math/rand/v2"
	"testing"
)

const benchLen = 1_000_000

func BenchmarkInsert(b *testing.B) {
	l, score := New(nil), random()
	var buf [14]byte
	for i := 0; b.Loop(); i++ {
		if l.Len() == benchLen {
			l = New(nil)
		}
		l.Insert(score(i), name(&buf, i))
	}
}

func BenchmarkQueue(b *testing.B) {
	l := filled(benchLen, rising)
	var buf [14]byte
	for i := benchLen; b.Loop(); i++ {
		l.Insert(float64(i), name(&buf, i))
		l.Delete(l.At(0))
	}
}

func BenchmarkSearch(b *testing.B) {
	l := filled(benchLen, random())
	b.Run("At", func(b *testing.B) {
		for b.Loop() {
			l.At(rand.IntN(benchLen))
		}
	})
	b.Run("CountBelow", func(b *testing.B) {
		for b.Loop() {
			l.CountBelow(rand.Float64(), false)
		}
	})
}

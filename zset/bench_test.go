package zset

import (
	"math/rand/v2"
	"testing"
)

func BenchmarkSet(b *testing.B) {
	for _, shape := range []struct {
		name      string
		n, scores int
	}{
		{"packed", 100, 1_000_000},
		{"million", 1_000_000, 1_000_000},
		{"ties", 1_000_000, 100},
	} {
		b.Run(shape.name, func(b *testing.B) {
			s, limits := filled(shape.n, shape.scores), DefaultLimits()
			run := func(op string, do func(member []byte)) {
				b.Run(op, func(b *testing.B) {
					b.ReportAllocs()
					var buf [14]byte
					for b.Loop() {
						do(name(&buf, rand.IntN(shape.n)))
					}
					b.ReportMetric(float64(s.Size())/float64(s.Len()), "B/member")
				})
			}
			run("Score", func(member []byte) { s.Score(member) })
			run("Rank", func(member []byte) { s.Rank(member) })
			run("Update", func(member []byte) { s.Add(member, float64(rand.IntN(shape.scores)), 0, limits) })
			run("Increment", func(member []byte) { s.Add(member, 1, Increment, limits) })
			run("Top100", func([]byte) {
				s.Descend(s.Len()-100, s.Len())(func([]byte, float64) bool { return true })
			})
		})
	}
}

func BenchmarkQueue(b *testing.B) {
	const depth = 1_000_000
	s := filled(depth, depth)
	var buf [14]byte
	b.ReportAllocs()
	for i := depth; b.Loop(); i++ {
		s.Add(name(&buf, i), float64(i), 0, DefaultLimits())
		s.RemoveRange(0, 1)
	}
}

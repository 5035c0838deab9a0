package zset

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSampleIsUniformAndDistinct(t *testing.T) {
	uneven, drained := filled(1000, 1000), filled(5000, 1000)
	uneven.RemoveRange(100, 400) // frees nodes, and leaves thin ones
	drained.RemoveRange(100, 4900)
	for shape, s := range map[string]*Set{"packed": filled(MaxSample, 10), "uneven": uneven, "drained": drained} {
		const each = 100
		rng := rand.New(rand.NewPCG(1, 2))
		firsts, lasts := make([]float64, s.Len()), make([]float64, s.Len())
		for range each * s.Len() {
			var ranks []int
			s.Sample(rng, 4, func(member []byte, score float64) {
				rank, want, ok := s.Rank(member)
				if !ok || score != want || slices.Contains(ranks, rank) {
					t.Fatalf("%s: picked %q, %v after ranks %v", shape, member, score, ranks)
				}
				ranks = append(ranks, rank)
			})
			firsts[ranks[0]]++
			lasts[ranks[3]]++
		}
		for _, counts := range [][]float64{firsts, lasts} {
			chiSquare, n := 0.0, float64(len(counts))
			for _, count := range counts {
				chiSquare += (count - each) * (count - each) / each
			}
			if chiSquare > n+5*math.Sqrt(2*n) || slices.Min(counts) == 0 {
				t.Errorf("%s: chi-square %.0f for %v members, the rarest picked %v times", shape, chiSquare, n, slices.Min(counts))
			}
		}
	}
}

func TestSampleAllocatesNothing(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, s *Set) {
		rng, visits := rand.New(rand.NewPCG(1, 2)), 0
		allocs := testing.AllocsPerRun(9, func() { s.Sample(rng, MaxSample, func([]byte, float64) { visits++ }) })
		if allocs != 0 || visits != 10*MaxSample {
			t.Errorf("%v allocations, %d visits", allocs, visits)
		}
	})
}

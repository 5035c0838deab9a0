package zset

import "runtime"

// A Hint announces a coming call on a member, for [Set.Prefetch].
type Hint struct {
	Member []byte
	Use    Use
	Score  float64 // for UseSet and UseIncrement
}

// Use is what a call will do with a member.
type Use uint8

// Each use needs more memory than the one before it.
const (
	UseScore     Use = iota // Score
	UseRank                 // Rank or Remove
	UseSet                  // Add
	UseIncrement            // Add with Increment
)

const prefetchWidth = 32

// Prefetch brings into cache what the first 32 hinted calls will need, and
// changes nothing. It pays on a set too large for the cache, since it overlaps
// the misses that the calls would take in turn.
func (s *Set) Prefetch(hints []Hint) {
	if s.large != nil {
		s.large.prefetch(hints[:min(len(hints), prefetchWidth)])
	}
}

func (z *large) prefetch(hints []Hint) {
	var (
		hashes, nodes [prefetchWidth]uint32
		members       [prefetchWidth][]byte
		scores        [prefetchWidth]float64
	)
	for i := range hints {
		hashes[i] = z.nodes.Hash(hints[i].Member)
	}
	runtime.KeepAlive(z.nodes.Touch(hashes[:len(hints)]))

	present, links := 0, false
	for i := range hints {
		if p := z.nodes.Probe(hashes[i]); p.Next() {
			nodes[present], members[present] = p.Ref(), hints[i].Member
			links = links || hints[i].Use > UseScore
			present++
		}
	}
	z.list.PrefetchMembers(nodes[:present], members[:present], links)

	targets := scores[:0]
	for _, h := range hints {
		if h.Use == UseIncrement {
			if c := z.find(h.Member); c.Valid() {
				h.Score += c.Score()
			}
		}
		if h.Use >= UseSet {
			targets = append(targets, h.Score)
		}
	}
	z.list.PrefetchScores(targets)
}

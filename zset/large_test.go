package zset

import "testing"

func TestDrainFromBothEnds(t *testing.T) {
	s := filled(2*cachedMembers, 1000)
	var want []string
	for member := range s.Ascend(0, s.Len()) {
		want = append(want, string(member))
	}
	for step := 0; len(want) > 0; step++ {
		count := 1
		if step%100 == 0 {
			count = min(len(want), step/100%(3*slotBatch)+1)
		}
		start, gone, kept := 0, want[:count], want[count:]
		if step%3 == 0 {
			start = len(want) - count
			gone, kept = want[start:], want[:start]
		}
		s.RemoveRange(start, start+count)
		for _, member := range gone {
			if _, ok := s.Score([]byte(member)); ok {
				t.Fatalf("%q is still there", member)
			}
		}
		if want = kept; s.Len() != len(want) || s.large.nodes.Len() != len(want) {
			t.Fatalf("%d members and %d slots, want %d", s.Len(), s.large.nodes.Len(), len(want))
		}
	}
}

package compat

import (
	"slices"
	"testing"
)

func TestCommandInfoAgreesWithRedis(t *testing.T) {
	for _, protocol := range []int{2, 3} {
		s := setup{"net", dialect{protocol, "listpack"}}
		redis, ours := dial(t, startRedis(t, s.dialect), protocol), s.stage(t)
		entries := ours.do("COMMAND").items
		if len(entries) == 0 {
			t.Fatal("COMMAND lists nothing")
		}
		for len(entries) > 0 {
			got := entries[0].items
			entries = append(entries[1:], got[9].items...) // subcommands
			want := redis.do("COMMAND INFO " + got[0].text).items[0].items
			if want == nil {
				t.Errorf("Redis has no %s", got[0])
				continue
			}
			for i, field := range []string{"name", "arity", "flags", "first key", "last key", "key step", "ACL categories", "tips", "key specs"} {
				if field == "key specs" {
					dropNotes(want[i])
					dropNotes(got[i])
				}
				if field != "tips" && !identical(want[i], got[i]) {
					t.Errorf("RESP%d %s %s:\n got %s\nwant %s", protocol, got[0], field, got[i], want[i])
				}
			}
		}
	}
}

// dropNotes removes the prose from key specs.
func dropNotes(specs reply) {
	for i, spec := range specs.items {
		if len(spec.items) > 1 && spec.items[0].text == "notes" {
			specs.items[i].items = slices.Delete(spec.items, 0, 2)
		}
	}
}

package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
)

// addGroup adds what the mirrors do not show of a group. A single node has none of it.
func (s *scrape) addGroup() {
	state, inGroup := s.info["raft_state"]
	if !inGroup {
		return
	}
	s.add("raft_is_leader", "1 if this node is the leader.", oneIf(state == "leader"), nil)
	s.add("raft_has_leader", "1 if this node knows of a leader.", oneIf(s.info["raft_leader_id"] != "0"), nil)
	commit, _ := strconv.ParseFloat(s.info["raft_commit_index"], 64)
	for n := 0; s.info["raft_member"+strconv.Itoa(n)] != ""; n++ {
		member := parseFields(s.info["raft_member"+strconv.Itoa(n)])
		labels := prometheus.Labels{"member": strconv.Itoa(int(member["id"]))}
		s.add("raft_member_up", "1 if this node has lately heard from the member.", member["up"], labels)
		s.add("raft_member_lag_records", "Committed records that the member lacks.", max(commit-member["index"], 0), labels)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

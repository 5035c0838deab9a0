package replica

import (
	"hash/fnv"
	"log/slog"
	"time"

	"github.com/zdelay/zdelay/internal/effect"
	"github.com/zdelay/zdelay/internal/roster"
)

// foundingPatience is how long blank nodes wait for the rest, any of which may hold an existing group's data.
const foundingPatience = 2 * time.Second

// founders is the roster that the settings give.
func (n *Node) founders() (r roster.Roster) {
	for id, addr := range n.settings.Peers {
		r = r.With(roster.Member{ID: id, Addr: addr, Voter: true})
	}
	return r
}

// charter sums the founders up. Nodes found a group together only if they agree on it.
func (n *Node) charter() uint64 {
	w, sum := new(effect.Writer), fnv.New64a()
	n.founders().Write(w)
	sum.Write(w.Take(nil))
	return sum.Sum64()
}

// firstRosterOfSingleNode leaves the only vote with the node that has the data.
func (n *Node) firstRosterOfSingleNode() roster.Roster {
	r := n.founders()
	r.Origin, r.Forming = nonce(), len(r.Members) > 1
	for i := range r.Members {
		m := &r.Members[i]
		if m.Voter = m.ID == n.id; m.Voter {
			m.Life = n.state.life
		}
	}
	return r
}

// foundIfDue gives a blank node its first roster, if most of the founders are blank too. A node that was wiped looks
// the same as a new one, so it must not found a group while it hears of one.
func (n *Node) foundIfDue() {
	if len(n.state.roster.Members) > 0 {
		return
	}
	blank := 1
	for id, other := range n.neighbors {
		switch {
		case other.origin != 0:
			return
		case other.charter != n.charter():
			n.warn("another new node has different raft-peers, so the two cannot found a group", "node", id)
		case n.isUp(id):
			blank++
		}
	}
	founders := n.founders()
	all := len(founders.Members)
	if blank < all && (2*blank <= all || time.Since(n.started) < foundingPatience) {
		return
	}
	n.log(slog.LevelInfo, "founding a group", "members", all, "present", blank)
	err := n.adopt(founders)
	if err == nil && founders.Members[0].ID == n.id {
		err = n.raft.Campaign() // spares the wait for a timeout
	}
	if err != nil {
		n.stop(err)
	}
}

// christen gives a newly founded group its origin. From then on, members are known by their lives.
func (n *Node) christen(r roster.Roster) roster.Roster {
	r.Origin = nonce()
	for _, m := range r.Members {
		if m.ID == n.id {
			m.Life = n.state.life
		} else if n.isUp(m.ID) {
			m.Life = n.neighbors[m.ID].life
		}
		r = r.With(m)
	}
	return r
}

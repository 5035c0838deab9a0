package skiplist

import "slices"

const (
	minPage = 64

	// maxStackPage is the largest page that is repacked in place, by way of
	// a copy on the stack.
	maxStackPage = 3072

	// Spare pages are limited in number, and to a share of the bytes in use.
	maxSpares  = 128
	spareShare = 8

	sliceHeader = 24
)

// A pagePool hands out pages and keeps a few spares, so that a list whose size
// is steady makes next to no garbage.
type pagePool struct {
	spares     [][]byte // oldest first
	spareBytes int
	usedBytes  int
}

// withSlack returns the least size of a page for need bytes. Rounding up to the
// allocator's size class brings the slack to about an eighth.
func withSlack(need int) int { return max(need+need/16, minPage) }

// suits reports whether a page is the right size for need bytes.
func suits(page []byte, need int) bool {
	return withSlack(need) <= len(page) && len(page) <= need+need/4+minPage
}

// get returns a page that suits need bytes. It may hold old data.
func (p *pagePool) get(need int) []byte {
	for i, page := range slices.Backward(p.spares) {
		if suits(page, need) {
			p.drop(i)
			p.usedBytes += len(page)
			return page
		}
	}
	page := slices.Grow([]byte(nil), withSlack(need))
	p.usedBytes += cap(page)
	return page[:cap(page)]
}

// put takes a page back.
func (p *pagePool) put(page []byte) {
	p.usedBytes -= len(page)
	limit := p.usedBytes / spareShare
	if 0 < len(page) && len(page) <= limit {
		p.spares = append(p.spares, page)
		p.spareBytes += len(page)
	}
	for p.spareBytes > limit || len(p.spares) > maxSpares {
		p.drop(0)
	}
}

func (p *pagePool) drop(i int) {
	p.spareBytes -= len(p.spares[i])
	p.spares = slices.Delete(p.spares, i, i+1)
}

func (p *pagePool) size() int {
	return p.usedBytes + p.spareBytes + cap(p.spares)*sliceHeader
}

// reserve makes room in n for extra more bytes of slots and members.
func (p *pagePool) reserve(n *node, extra int) {
	if n.free() < extra {
		p.repack(n, n.used()+extra)
	}
}

// trim moves n to a smaller page if a third of its own is unused.
func (p *pagePool) trim(n *node) {
	if used := n.used(); used+used/2+minPage < len(n.page) {
		p.repack(n, used)
	}
}

// repack closes the holes of n and leaves it in a page that suits need bytes.
func (p *pagePool) repack(n *node, need int) {
	old := n.page
	if suits(old, need) && len(old) <= maxStackPage {
		var scratch [maxStackPage]byte
		copy(scratch[:], old)
		n.packFrom(scratch[:])
		return
	}
	n.page = p.get(need)
	n.packFrom(old)
	p.put(old)
}

// outsideSize returns how many bytes a member takes outside the page.
func outsideSize(member []byte) int {
	if len(member) < longMember {
		return 0
	}
	return len(member) + sliceHeader
}

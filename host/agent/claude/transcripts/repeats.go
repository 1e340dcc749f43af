package transcripts

import (
	"cmp"
	"math/bits"
)

// markRepeats marks each record from earliest on that another copy of its message beats.
// This is the hot spot of a rescan. Ids are hashes already, so a bare table serves in place of a map.
func markRepeats(files []file, earliest int64) {
	n := 0
	for _, f := range files {
		if f.wanted {
			n += len(f.records)
		}
	}
	best := make([]*record, 1<<bits.Len(uint(n+n/2)))
	mask := uint64(len(best) - 1)
	reused := map[[2]uint64]*record{} // further replies under an id that best already has
	for _, f := range files {
		if !f.wanted {
			continue
		}
		for i := range f.records {
			r := &f.records[i]
			if r.id == 0 || r.at < earliest {
				continue
			}
			slot := (r.id ^ r.id>>32) & mask
			for best[slot] != nil && best[slot].id != r.id {
				slot = (slot + 1) & mask
			}
			if other := best[slot]; other == nil || r.sameReply(other) {
				best[slot] = better(r, other)
			} else {
				key := [2]uint64{r.id, cmp.Or(r.request, uint64(r.prompt()))}
				reused[key] = better(r, reused[key])
			}
		}
	}
}

// better returns the copy that counts, and marks the other one, which may be nil.
func better(r, other *record) *record {
	switch {
	case other == nil:
	case r.beats(other):
		other.repeat = true
	default:
		r.repeat = true
		return other
	}
	return r
}

package transcripts

import (
	"cmp"
)

// markRepeats marks each record from earliest on that another copy of its message beats.
func markRepeats(files []file, earliest int64) {
	best := map[uint64]*record{}
	reused := map[[2]uint64]*record{} // further replies under an id that best already has
	for _, f := range files {
		if !f.wanted {
			continue
		}
		for i := range f.Records {
			r := &f.Records[i]
			if r.ID == 0 || r.At < earliest {
				continue
			}
			if other := best[r.ID]; other == nil || r.sameReply(other) {
				best[r.ID] = better(r, other)
			} else {
				key := [2]uint64{r.ID, cmp.Or(r.Request, uint64(r.prompt()))}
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

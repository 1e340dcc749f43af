package transcripts

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"
	"time"

	"bridge/host/agent/usage"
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

// table sums tokens by name.
type table map[string]usage.Tokens

func (t table) add(name string, tokens usage.Tokens) {
	sum := t[name]
	sum.Add(tokens)
	t[name] = sum
}

func (t table) rows(order func(a, b usage.Row) int) []usage.Row {
	rows := make([]usage.Row, 0, len(t))
	for name, tokens := range t {
		rows = append(rows, usage.Row{Name: name, Tokens: tokens})
	}
	slices.SortFunc(rows, order)
	return rows
}

func (t table) largestFirst() []usage.Row { return t.rows(bySize) }

// group is what decides the sums that a record of a file belongs to.
type group struct {
	origin   int32
	label    *usage.Label
	day      int64 // local days since 1970
	inWindow bool
	recent   bool
}

// series is a Share in the making.
type series struct {
	total, recent usage.Tokens
	days          table
}

func (s *series) add(g group, date string, tokens usage.Tokens) {
	if g.recent {
		s.recent.Add(tokens)
	}
	if g.inWindow {
		s.total.Add(tokens)
		s.days.add(date, tokens)
	}
}

func (s *series) share(name string) usage.Share {
	days := s.days.rows(func(a, b usage.Row) int { return cmp.Compare(a.Name, b.Name) })
	return usage.Share{Name: name, Total: s.total, LastFiveHours: s.recent, Days: days}
}

// sums is a Report in the making.
type sums struct {
	opts             usage.Options
	all, labelled    series
	lastLabelled     int64
	labels           map[string]*series
	models, projects table
	labelledModels   table
	spans            []usage.Tokens
}

func newSums(opts usage.Options) *sums {
	return &sums{
		opts: opts, all: series{days: table{}}, labelled: series{days: table{}},
		labels: map[string]*series{}, models: table{}, projects: table{}, labelledModels: table{},
		spans: make([]usage.Tokens, len(opts.Spans)),
	}
}

// addFile adds a file's records. Neighbours mostly share a group, so they are summed first.
func (s *sums) addFile(f *file) {
	since, now := s.opts.Since.UnixMilli(), s.opts.Now.UnixMilli()
	project := projectOf(f.folder, f.origins)
	var current group
	var run usage.Tokens
	var date string
	for i := range f.records {
		r := &f.records[i]
		if r.repeat {
			continue
		}
		tokens := usage.Tokens{Input: r.input, Output: r.output, CacheCreation: r.cacheCreation, CacheRead: r.cacheRead, Total: r.sum(), Messages: 1}
		for j, span := range s.opts.Spans {
			if span.Holds(r.at) {
				s.spans[j].Add(tokens)
			}
		}
		g := group{origin: r.origin, inWindow: r.at >= since, recent: r.at <= now && r.at >= now-usage.RecentSpan.Milliseconds()}
		if !g.inWindow && !g.recent {
			continue
		}
		if g.label = labelAt(s.opts.Labels[f.origins[r.origin].session], r.at); g.label != nil {
			s.lastLabelled = max(s.lastLabelled, r.at)
		}
		at := time.UnixMilli(r.at).In(s.opts.Zone)
		_, offset := at.Zone()
		g.day = (at.Unix() + int64(offset)) / (24 * 60 * 60)
		if g != current {
			s.addRun(current, f, project, date, run)
			current, run, date = g, usage.Tokens{}, at.Format(time.DateOnly)
		}
		run.Add(tokens)
	}
	s.addRun(current, f, project, date, run)
}

func labelAt(labels []usage.Label, at int64) *usage.Label {
	i := sort.Search(len(labels), func(i int) bool { return labels[i].To >= at })
	if i < len(labels) && labels[i].Holds(at) {
		return &labels[i]
	}
	return nil
}

func (s *sums) addRun(g group, f *file, project, date string, tokens usage.Tokens) {
	if tokens.Messages == 0 {
		return
	}
	o := f.origins[g.origin]
	s.all.add(g, date, tokens)
	if g.inWindow {
		s.models.add(o.model, tokens)
		s.projects.add(project, tokens)
	}
	if g.label != nil {
		label := g.label.Name
		if s.labels[label] == nil {
			s.labels[label] = &series{days: table{}}
		}
		s.labels[label].add(g, date, tokens)
		s.labelled.add(g, date, tokens)
		s.labelledModels.add(o.model, tokens)
	}
}

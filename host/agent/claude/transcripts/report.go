package transcripts

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"sort"
	"time"

	"bridge/host/agent/usage"
)

const (
	maxSkips   = 100
	daySeconds = 24 * 60 * 60
)

// group holds all that decides which of a report's sums a message belongs to.
type group struct {
	day                        int64 // local days since 1970
	model, project, label      string
	labelled, inWindow, recent bool
}

// sums is the use of each group. Every figure of a report is a sum over some of them.
type sums map[group]*usage.Tokens

// tally builds the report.
func tally(files []file, opts usage.Options) *usage.Report {
	report := &usage.Report{
		Since: opts.Since, Now: opts.Now, Skipped: []usage.Skip{}, Labels: []usage.Share{}, Spans: make([]usage.Tokens, len(opts.Spans)),
	}
	markRepeats(files, earliest(opts).UnixMilli())
	all := sums{}
	for _, f := range files {
		noteSkips(report, f)
		if f.wanted {
			report.Files++
			all.addFile(f, opts, report)
		}
	}
	total, window := all.share(""), all.where(func(g group) bool { return g.inWindow })
	report.Total, report.LastFiveHours, report.Days = total.Total, total.LastFiveHours, total.Days
	report.Models = window.rows(func(g group) string { return g.model }, largestFirst)
	report.Projects = window.rows(func(g group) string { return g.project }, largestFirst)

	labelled := all.where(func(g group) bool { return g.labelled })
	report.Labelled = labelled.share("")
	if models := labelled.rows(func(g group) string { return g.model }, largestFirst); len(models) > 0 {
		report.LabelledModel = models[0].Name
	}
	for _, label := range labelled.rows(func(g group) string { return g.label }, byName) {
		report.Labels = append(report.Labels, labelled.where(func(g group) bool { return g.label == label.Name }).share(label.Name))
	}
	slices.SortStableFunc(report.Labels, func(a, b usage.Share) int { return cmp.Compare(b.Total.Total, a.Total.Total) })
	return report
}

func noteSkips(r *usage.Report, f file) {
	note := func(s usage.Skip) {
		if r.SkippedCount++; r.SkippedCount <= maxSkips {
			r.Skipped = append(r.Skipped, s)
		}
	}
	if f.err != nil && !errors.Is(f.err, fs.ErrNotExist) {
		note(usage.Skip{Path: f.path, Reason: usage.SkipUnreadable, Error: f.err.Error()})
	}
	if f.wanted && f.Malformed > 0 {
		note(usage.Skip{Path: f.path, Reason: usage.SkipMalformed, Lines: f.Malformed})
	}
	if f.wanted && f.Unfinished > 0 {
		note(usage.Skip{Path: f.path, Reason: usage.SkipUnfinished, Lines: f.Unfinished})
	}
}

// addFile adds a file's records to their groups, and to the figures of the report that need their exact times.
func (s sums) addFile(f file, opts usage.Options, report *usage.Report) {
	since, now, project := opts.Since.UnixMilli(), opts.Now.UnixMilli(), cmp.Or(f.Dir, projectOf(f.folder, f.Origins))
	project = cmp.Or(opts.Checkouts[filepath.Base(project)], project)
	var last group
	var sum *usage.Tokens
	for i := range f.Records {
		r := &f.Records[i]
		if r.repeat {
			continue
		}
		tokens := usage.Tokens{Input: r.Input, Output: r.Output, CacheCreation: r.CacheCreation, CacheRead: r.CacheRead, Total: r.sum(), Messages: 1}
		for j, span := range opts.Spans {
			if span.Holds(r.At) && f.source == nil { // they measure Claude Code's own quota
				report.Spans[j].Add(tokens)
			}
		}
		from := &f.Origins[r.Origin]
		g := group{model: from.Model, project: project, inWindow: r.At >= since, recent: r.At <= now && r.At >= now-usage.RecentSpan.Milliseconds()}
		if !g.inWindow && !g.recent {
			continue
		}
		if opts.Counted != nil {
			if opts.Counted[r.key()] {
				continue
			}
			report.Replies = append(report.Replies, r.key())
		}
		labels := opts.Labels[from.Session]
		if opts.LabelKey != nil {
			labels = opts.Labels[opts.LabelKey(from.Session)]
		}
		if j := sort.Search(len(labels), func(j int) bool { return labels[j].To >= r.At }); j < len(labels) && labels[j].Holds(r.At) {
			g.labelled, g.label, report.LastLabelled = true, labels[j].Name, max(report.LastLabelled, r.At)
		}
		at := time.UnixMilli(r.At).In(opts.Zone)
		_, offset := at.Zone()
		g.day = int64(math.Floor(float64(at.Unix()+int64(offset)) / daySeconds))
		if g != last { // neighbours mostly share a group, which saves looking it up
			last, sum = g, cmp.Or(s[g], &usage.Tokens{})
			s[g] = sum
		}
		sum.Add(tokens)
	}
}

func (s sums) where(keep func(group) bool) sums {
	kept := maps.Clone(s)
	maps.DeleteFunc(kept, func(g group, _ *usage.Tokens) bool { return !keep(g) })
	return kept
}

func (s sums) share(name string) usage.Share {
	date := func(g group) string { return time.Unix(g.day*daySeconds, 0).UTC().Format(time.DateOnly) }
	window, recent := s.where(func(g group) bool { return g.inWindow }), s.where(func(g group) bool { return g.recent })
	return usage.Share{Name: name, Total: window.total(), LastFiveHours: recent.total(), Days: window.rows(date, byName)}
}

func (s sums) total() (total usage.Tokens) {
	for _, tokens := range s {
		total.Add(*tokens)
	}
	return total
}

// rows totals the groups by the name that each is given.
func (s sums) rows(name func(group) string, order func(a, b usage.Row) int) []usage.Row {
	totals := map[string]usage.Row{}
	for g, tokens := range s {
		row := usage.Row{Name: name(g), Tokens: *tokens}
		row.Tokens.Add(totals[row.Name].Tokens)
		totals[row.Name] = row
	}
	return append([]usage.Row{}, slices.SortedFunc(maps.Values(totals), order)...)
}

func byName(a, b usage.Row) int { return cmp.Compare(a.Name, b.Name) }

func largestFirst(a, b usage.Row) int {
	return cmp.Or(cmp.Compare(b.Tokens.Total, a.Tokens.Total), byName(a, b))
}

// key tells a reply from all others, also where a gateway gives many the same id, or none.
func (r *record) key() uint64 {
	return cmp.Or(r.ID, uint64(r.At))*1099511628211 + cmp.Or(r.Request, uint64(r.prompt()))
}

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
	if other != nil {
		if !r.beats(other) {
			r, other = other, r
		}
		other.repeat = true
	}
	return r
}

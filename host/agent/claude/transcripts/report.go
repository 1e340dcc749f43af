package transcripts

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"bridge/host/agent/usage"
)

const maxSkips = 100

// tally builds the report.
func tally(files []file, opts usage.Options) *usage.Report {
	report := &usage.Report{Since: opts.Since, Now: opts.Now, Skipped: []usage.Skip{}, Labels: []usage.Share{}}
	sums := newSums(opts)
	markRepeats(files, earliest(opts).UnixMilli())
	for i := range files {
		f := &files[i]
		noteSkips(report, f)
		if f.wanted {
			report.Files++
			sums.addFile(f)
		}
	}
	all := sums.all.share("")
	report.Total, report.LastFiveHours, report.Days = all.Total, all.LastFiveHours, all.Days
	report.Models, report.Projects = sums.models.largestFirst(), sums.projects.largestFirst()
	report.Labelled, report.LastLabelled, report.Spans = sums.labelled.share(""), sums.lastLabelled, sums.spans
	if models := sums.labelledModels.largestFirst(); len(models) > 0 {
		report.LabelledModel = models[0].Name
	}
	for label, s := range sums.labels {
		report.Labels = append(report.Labels, s.share(label))
	}
	slices.SortFunc(report.Labels, func(a, b usage.Share) int {
		return bySize(usage.Row{Name: a.Name, Tokens: a.Total}, usage.Row{Name: b.Name, Tokens: b.Total})
	})
	return report
}

func noteSkips(r *usage.Report, f *file) {
	note := func(s usage.Skip) {
		if r.SkippedCount++; r.SkippedCount <= maxSkips {
			r.Skipped = append(r.Skipped, s)
		}
	}
	if f.err != nil && !errors.Is(f.err, fs.ErrNotExist) {
		note(usage.Skip{Path: f.path, Reason: usage.SkipUnreadable, Error: f.err.Error()})
	}
	if f.wanted && f.malformed > 0 {
		note(usage.Skip{Path: f.path, Reason: usage.SkipMalformed, Lines: f.malformed})
	}
	if f.wanted && f.unfinished {
		note(usage.Skip{Path: f.path, Reason: usage.SkipUnfinished, Lines: 1})
	}
}

func bySize(a, b usage.Row) int {
	return cmp.Or(cmp.Compare(b.Tokens.Total, a.Tokens.Total), cmp.Compare(a.Name, b.Name))
}

package usage

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"time"
)

// RecentSpan is the length of Report.LastFiveHours.
const RecentSpan = 5 * time.Hour

const maxSkips = 100

// Tokens is the use of some set of messages.
type Tokens struct {
	Input         int64 `json:"input_tokens" doc:"Input tokens that were not cached"`
	Output        int64 `json:"output_tokens" doc:"Output tokens"`
	CacheCreation int64 `json:"cache_creation_input_tokens" doc:"Input tokens written to the prompt cache"`
	CacheRead     int64 `json:"cache_read_input_tokens" doc:"Input tokens read from the prompt cache"`
	Total         int64 `json:"total_tokens" doc:"The sum of the four kinds"`
	Messages      int64 `json:"messages" doc:"Replies from a model"`
}

func (t *Tokens) add(o Tokens) {
	t.Input += o.Input
	t.Output += o.Output
	t.CacheCreation += o.CacheCreation
	t.CacheRead += o.CacheRead
	t.Total += o.Total
	t.Messages += o.Messages
}

// Row is the use of one day, model or project.
type Row struct {
	Name   string `json:"name" doc:"The date as YYYY-MM-DD, model or project folder"`
	Tokens Tokens `json:"tokens" doc:"Its use"`
}

// Share is the use of some set of sessions.
type Share struct {
	Name          string `json:"name,omitempty" doc:"The route; absent for all routes together"`
	Total         Tokens `json:"total" doc:"Use in the window"`
	LastFiveHours Tokens `json:"last_5_hours" doc:"Use in the last five hours"`
	Days          []Row  `json:"days" doc:"Days with any use, oldest first"`
}

// The reasons for a Skip.
const (
	SkipUnreadable = "unreadable" // a file or folder could not be read
	SkipMalformed  = "malformed"  // lines are not JSON, or lack a valid time or counts
	SkipUnfinished = "unfinished" // the last line is half written
)

// Skip is something that was left out and could hold usage.
type Skip struct {
	Path   string `json:"path" doc:"The file or folder"`
	Reason string `json:"reason" doc:"unreadable, malformed or unfinished"`
	Lines  int    `json:"lines,omitempty" doc:"How many lines, unless it is unreadable"`
	Error  string `json:"error,omitempty" doc:"Why it is unreadable"`
}

// Report is the result of a scan. Its lists are never nil.
type Report struct {
	Since         time.Time `json:"since,omitzero" doc:"The start of the window, if it has one"`
	Now           time.Time `json:"now" doc:"The end of the last five hours"`
	Total         Tokens    `json:"total" doc:"All use in the window"`
	LastFiveHours Tokens    `json:"last_5_hours" doc:"All use in the last five hours, whatever the window"`
	Days          []Row     `json:"days" doc:"Days with any use, oldest first"`
	Models        []Row     `json:"models" doc:"Use by model, largest first"`
	Projects      []Row     `json:"projects" doc:"Use by project, largest first"`
	Labelled      Share     `json:"bridge" doc:"The bridge's own use"`
	Labels        []Share   `json:"routes" doc:"The bridge's own use by route, largest first"`
	Spans         []Tokens  `json:"-"` // all use in each of Options.Spans
	LastLabelled  int64     `json:"-"` // when the latest labelled reply was written, in Unix milliseconds, or 0
	LabelledModel string    `json:"-"` // the model with the most labelled use
	Skipped       []Skip    `json:"skipped" doc:"What was left out and could hold usage; the first 100"`
	SkippedCount  int       `json:"skipped_count" doc:"How many entries the full list of skips has"`
	Files         int       `json:"files" doc:"Transcripts that were counted"`
	BytesRead     int64     `json:"bytes_read" doc:"Bytes of transcript that the cache did not cover"`
	CacheError    string    `json:"cache_error,omitempty" doc:"Why the cache was not saved; totals are unaffected"`
}

// tally builds the report.
func tally(files []file, opts Options) *Report {
	report := &Report{Since: opts.Since, Now: opts.Now, Skipped: []Skip{}, Labels: []Share{}}
	sums := newSums(opts)
	markRepeats(files, opts.earliest().UnixMilli())
	for i := range files {
		f := &files[i]
		report.noteSkips(f)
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
	slices.SortFunc(report.Labels, func(a, b Share) int { return bySize(Row{a.Name, a.Total}, Row{b.Name, b.Total}) })
	return report
}

func (r *Report) noteSkips(f *file) {
	note := func(s Skip) {
		if r.SkippedCount++; r.SkippedCount <= maxSkips {
			r.Skipped = append(r.Skipped, s)
		}
	}
	if f.err != nil && !errors.Is(f.err, fs.ErrNotExist) {
		note(Skip{Path: f.path, Reason: SkipUnreadable, Error: f.err.Error()})
	}
	if f.wanted && f.malformed > 0 {
		note(Skip{Path: f.path, Reason: SkipMalformed, Lines: f.malformed})
	}
	if f.wanted && f.unfinished {
		note(Skip{Path: f.path, Reason: SkipUnfinished, Lines: 1})
	}
}

func bySize(a, b Row) int {
	return cmp.Or(cmp.Compare(b.Tokens.Total, a.Tokens.Total), cmp.Compare(a.Name, b.Name))
}

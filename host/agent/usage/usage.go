// Package usage describes a count of tokens from an engine's transcripts: what to count, and what was found.
package usage

import (
	"cmp"
	"slices"
	"time"
)

// Options says what to scan.
type Options struct {
	// ConfigDirs hold the transcripts; by default the engine finds them. One that does not exist is empty.
	ConfigDirs []string
	// Sources are the transcripts of further engines.
	Sources []Source
	// CacheDir holds the cache. Without it every scan is a first scan.
	CacheDir string
	// Since starts the window, which by default has no start. Older files are not opened.
	Since time.Time
	// Now ends the last five hours. The default is the present.
	Now time.Time
	// Zone decides where days begin. The default is the local zone.
	Zone *time.Location
	// Labels names stretches of sessions, by session id, for Report.Labels. Subagents count with their session.
	// A session's stretches are in order and do not overlap.
	Labels map[string][]Label
	// LabelKey, if set, turns a session's id into its key in Labels.
	LabelKey func(session string) string
	// Checkouts has the project of each build's worktree, by the name of its folder.
	Checkouts map[string]string
	// Spans are further stretches of time to total, for Report.Spans. They may start before Since.
	Spans []Span
	// Counted has the replies that another computer has counted, which are left out. Unless it is nil, the report lists its own.
	Counted map[uint64]bool
}

// Source is a folder of transcripts, at any depth, each a .jsonl file.
type Source struct {
	Dir    string
	Prefix string // goes before its sessions' ids
	// Read returns what a line of up to 256 KB says, which for most lines is nothing.
	Read func(line []byte) Line
}

// Line tells of one reply if it has a time, and of the folder that its session works in if it has one.
type Line struct {
	Dir                string
	ID, Session, Model string // a reply with the same id and prompt as another is a copy of that
	At                 time.Time
	Tokens             Tokens // the four kinds
}

// Span is a stretch of time in Unix milliseconds, with both ends.
type Span struct{ From, To int64 }

// Holds reports whether a time lies in the span.
func (s Span) Holds(at int64) bool { return s.From <= at && at <= s.To }

// Label names what a session used during a span.
type Label struct {
	Name string
	Span
}

// RecentSpan is the length of Report.LastFiveHours.
const RecentSpan = 5 * time.Hour

// Tokens is the use of some set of messages.
type Tokens struct {
	Input         int64 `json:"input_tokens" doc:"Input tokens that were not cached"`
	Output        int64 `json:"output_tokens" doc:"Output tokens"`
	CacheCreation int64 `json:"cache_creation_input_tokens" doc:"Input tokens written to the prompt cache"`
	CacheRead     int64 `json:"cache_read_input_tokens" doc:"Input tokens read from the prompt cache"`
	Total         int64 `json:"total_tokens" doc:"The sum of the four kinds"`
	Messages      int64 `json:"messages" doc:"Replies from a model"`
}

// Add counts o too.
func (t *Tokens) Add(o Tokens) {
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
	Replies       []uint64  `json:"-"` // a hash for each one that was counted, which is the same for its copies anywhere
	LastLabelled  int64     `json:"-"` // when the latest labelled reply was written, in Unix milliseconds, or 0
	LabelledModel string    `json:"-"` // the model with the most labelled use
	Skipped       []Skip    `json:"skipped" doc:"What was left out and could hold usage; the first 100"`
	SkippedCount  int       `json:"skipped_count" doc:"How many entries the full list of skips has"`
	Files         int       `json:"files" doc:"Transcripts that were counted"`
	BytesRead     int64     `json:"bytes_read" doc:"Bytes of transcript that the cache did not cover"`
	CacheError    string    `json:"cache_error,omitempty" doc:"Why the cache was not saved; totals are unaffected"`
}

// Add counts another computer's report too. Spans stay this computer's own, as the readings that they are set against are.
func (r *Report) Add(o *Report) {
	r.Total.Add(o.Total)
	r.LastFiveHours.Add(o.LastFiveHours)
	r.Days, r.Models, r.Projects = addRows(r.Days, o.Days, byName), addRows(r.Models, o.Models, bySize), addRows(r.Projects, o.Projects, bySize)
	r.Labelled.add(o.Labelled)
	for _, share := range o.Labels {
		if i := slices.IndexFunc(r.Labels, func(s Share) bool { return s.Name == share.Name }); i >= 0 {
			r.Labels[i].add(share)
		} else {
			r.Labels = append(r.Labels, share)
		}
	}
	slices.SortStableFunc(r.Labels, func(a, b Share) int { return cmp.Compare(b.Total.Total, a.Total.Total) })
	r.SkippedCount, r.Files = r.SkippedCount+o.SkippedCount, r.Files+o.Files
}

func (s *Share) add(o Share) {
	s.Total.Add(o.Total)
	s.LastFiveHours.Add(o.LastFiveHours)
	s.Days = addRows(s.Days, o.Days, byName)
}

func byName(a, b Row) int { return cmp.Compare(a.Name, b.Name) }
func bySize(a, b Row) int { return cmp.Compare(b.Tokens.Total, a.Tokens.Total) }

func addRows(rows, more []Row, order func(a, b Row) int) []Row {
	for _, row := range more {
		if i := slices.IndexFunc(rows, func(r Row) bool { return r.Name == row.Name }); i >= 0 {
			rows[i].Tokens.Add(row.Tokens)
		} else {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, order)
	return rows
}

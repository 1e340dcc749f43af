package quota

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"bridge/host/agent/usage"
)

const (
	// A terminal shows this many rows of a list that is sorted by size, and this many skips. JSON has all.
	maxRows, maxSkips = 15, 5
	momentFormat      = "Mon 2 Jan 15:04"
)

// Text is the report for a terminal.
func (r *Report) Text() (text string) {
	say := func(format string, args ...any) { text += fmt.Sprintf(format+"\n", args...) }
	if r.Since.IsZero() {
		say("The agents on this computer, in all the transcripts that they keep")
	} else {
		say("The agents on this computer since %s", r.Since.Format("Mon 2 Jan 2006 15:04"))
	}
	if r.Total.Messages+r.LastFiveHours.Messages == 0 {
		say("\nNo use was found. Transcripts are read from CLAUDE_CONFIG_DIR, or else ~/.claude and ~/.config/claude, and from ~/.codex.")
	} else {
		say("%s", strings.Join(r.table(), "\n"))
	}
	say("")
	if r.Spent.EstimatedUSD > 0 {
		say("The bridge's runs: %d, for about $%.2f at list prices. Of that, $%.2f is an estimate for runs that reported no cost.",
			r.Spent.Runs, r.Spent.CostUSD, r.Spent.EstimatedUSD)
	} else if r.Spent.CostUSD > 0 {
		say("The bridge's runs: %d, for $%.2f at list prices.", r.Spent.Runs, r.Spent.CostUSD)
	}
	if r.Spent.Unpriced > 0 {
		say("Runs whose models have no price yet, and count at the highest usual one: %d. The setting prices takes more models.", r.Spent.Unpriced)
	}
	for _, reading := range r.Quota {
		say("%s", reading.describe(r.Now))
	}
	if len(r.Quota) == 0 {
		say("Quota: not measured. `bridge usage calibrate PERCENT` takes a reading.")
	}
	for _, skip := range r.Skipped[:min(len(r.Skipped), maxSkips)] {
		say("Skipped, and may hold usage: %s (%s)", printable(skip.Path),
			cmp.Or(printable(skip.Error), fmt.Sprintf("%s lines: %d", skip.Reason, skip.Lines)))
	}
	if r.SkippedCount > maxSkips {
		say("Skipped %d more; --json lists them.", r.SkippedCount-maxSkips)
	}
	if r.CacheError != "" {
		say("The cache was not saved, so the next count is no faster: %s", r.CacheError)
	}
	for _, problem := range r.Problems {
		say("Note: %s", problem)
	}
	return text
}

// table puts the names last, where no length or script can upset the columns.
func (r *Report) table() (lines []string) {
	rows := [][7]string{{}, {"input", "output", "cache write", "cache read", "total", "replies"}}
	add := func(name string, t usage.Tokens) {
		rows = append(rows, [7]string{humanize.Comma(t.Input), humanize.Comma(t.Output), humanize.Comma(t.CacheCreation),
			humanize.Comma(t.CacheRead), humanize.Comma(t.Total), humanize.Comma(t.Messages), name})
	}
	list := func(title string, list []usage.Row, limit int) {
		if len(list) > 0 {
			rows = append(rows, [7]string{}, [7]string{6: title})
		}
		for _, row := range list[:min(len(list), limit)] {
			add("  "+cmp.Or(printable(row.Name), "(unknown)"), row.Tokens)
		}
		if len(list) > limit {
			rows = append(rows, [7]string{6: fmt.Sprintf("  and %d more; --json lists them", len(list)-limit)})
		}
	}
	add("Total", r.Total)
	add("Last 5 hours", r.LastFiveHours)
	var routes []usage.Row
	for _, route := range r.Labels {
		routes = append(routes, usage.Row{Name: route.Name, Tokens: route.Total})
	}
	if len(routes) > 0 {
		add("The bridge's own", r.Labelled.Total)
	}
	list("By day", r.Days, len(r.Days))
	list("By model", r.Models, maxRows)
	list("By project", r.Projects, maxRows)
	list("The bridge's own, by route", routes, maxRows)

	var widths [6]int
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], len(row[i]))
		}
	}
	for _, row := range rows {
		line := ""
		for i, width := range widths {
			line += fmt.Sprintf("%*s  ", width, row[i])
		}
		lines = append(lines, strings.TrimRight(line+row[6], " "))
	}
	return lines
}

func (r Reading) describe(now time.Time) string {
	name := cmp.Or(map[string]string{Weekly: "Weekly", "five_hour": "5-hour"}[r.Window], printable(r.Window))
	text := fmt.Sprintf("%s quota: %g%% used, as Claude Code reported %s", name, r.Percent, ago(now.Sub(r.At)))
	if r.Source == ByOwner {
		text = fmt.Sprintf("%s quota: about %.0f%% used, scaled from your reading %s", name, r.Percent, ago(now.Sub(r.At)))
	}
	if !r.ResetsAt.IsZero() {
		text += "; resets " + r.ResetsAt.Local().Format(momentFormat)
	}
	return text + "."
}

// Describe says what a calibration was set against, for a terminal.
func (b *Basis) Describe() string {
	text := fmt.Sprintf("Calibrated: %g%% of the weekly quota stands for the %s tokens used on this computer since %s.",
		b.Percent, humanize.Comma(b.Tokens.Total), time.UnixMilli(b.weekUntil(b.At).From).Format(momentFormat))
	if b.ResetsAt.IsZero() {
		text += "\nIf the quota's week began later than that, shares come out too small: give --resets-in."
	}
	return text
}

func ago(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "just now"
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min ago", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%d hours ago", int(d.Hours()))
	}
	return fmt.Sprintf("%d days ago", int(d.Hours()/24))
}

// printable keeps a name from steering the terminal.
func printable(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, name)
}

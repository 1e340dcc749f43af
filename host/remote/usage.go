package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/usage"
	"bridge/host/sys/files"
)

const countPatience = 30 * time.Second

// Count adds to a report what each computer counts in its own transcripts, and says which could not. Computers may share
// or sync those. One that has counted what the hub or an earlier one has is asked again, to leave that out.
func (h *Hub) Count(ctx context.Context, opts usage.Options, report *usage.Report) (problems []string) {
	all := h.List()
	if len(all) == 0 {
		return nil
	}
	labels := map[string][]usage.Label{}
	for session, stretches := range opts.Labels {
		labels[LabelKey(session)] = stretches
	}
	count := func(name string, skip Replies) (Counted, error) {
		ctx, cancel := context.WithTimeout(ctx, countPatience)
		defer cancel()
		ask := Count{Since: opts.Since, Zone: cmp.Or(opts.Zone, time.Local).String(), Labels: labels, Checkouts: map[string]string{}, Skip: skip}
		for worktree, checkout := range opts.Checkouts {
			if computer, there := files.Where(checkout); computer == name {
				ask.Checkouts[worktree] = there
			}
		}
		counted := new(Counted)
		if err := h.Call(ctx, name, CountMethod, "", counted, ask); err != nil {
			return Counted{}, err
		} else if !plausible(counted.Report) {
			return Counted{}, errors.New("its figures cannot be right")
		}
		return *counted, nil
	}
	counts, failures := make([]Counted, len(all)), make([]error, len(all))
	var counting sync.WaitGroup
	for i, c := range all {
		counting.Go(func() { counts[i], failures[i] = count(c.Name, nil) })
	}
	counting.Wait()
	seen, latest := map[uint64]bool{}, report.Replies
	for i, c := range all {
		for _, reply := range latest {
			seen[reply] = true
		}
		if shared := slices.DeleteFunc(slices.Clone(counts[i].Replies), func(reply uint64) bool { return !seen[reply] }); len(shared) > 0 {
			counts[i], failures[i] = count(c.Name, shared)
		}
		if latest = counts[i].Replies; failures[i] != nil {
			problems = append(problems, fmt.Sprintf("%s: %s", c.Name, printable(failures[i].Error(), 200)))
			continue
		}
		for j, row := range counts[i].Report.Projects {
			counts[i].Report.Projects[j].Name = files.On(c.Name, row.Name)
		}
		report.Add(&counts[i].Report)
	}
	return problems
}

// plausible reports whether a report can neither cancel the hub's own figures, nor take long to add to them.
func plausible(r usage.Report) bool {
	rows := slices.Concat(r.Days, r.Models, r.Projects, []usage.Row{{Tokens: r.Total}, {Tokens: r.LastFiveHours}})
	for _, share := range append(r.Labels, r.Labelled) {
		rows = append(append(rows, share.Days...), usage.Row{Tokens: share.Total}, usage.Row{Tokens: share.LastFiveHours})
	}
	return len(rows) <= 20_000 && min(r.Files, r.SkippedCount) >= 0 && !slices.ContainsFunc(rows, func(row usage.Row) bool {
		t := row.Tokens
		return (t.Input|t.Output|t.CacheCreation|t.CacheRead|t.Total|t.Messages)>>48 != 0 // negative, or enough to overflow
	})
}

var windowName = regexp.MustCompile(`^[\w:-]{1,60}$`)

// ownLimits names a computer's readings after it. It may have another login, and must not change the hub's own readings.
func ownLimits(computer string, limits []agent.Limit) (own []agent.Limit) {
	for _, limit := range limits[:min(len(limits), 10)] {
		if windowName.MatchString(limit.Window) && limit.Utilization >= 0 && limit.Utilization < 100 && time.Until(limit.ResetsAt) < 32*24*time.Hour {
			limit.Window = computer + "/" + limit.Window
			own = append(own, limit)
		}
	}
	return own
}

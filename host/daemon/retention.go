package daemon

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/chat/inbox"
)

const (
	// Telegram may deliver an update again for 24 hours, and only its stored row shows that it was handled.
	minimumDays = 2
	maximumDays = 100 * 365
)

// prune removes what is finished and older than a number of days. Each owner of a table says which events it still
// rests on, and removes its own rows.
func (d *Daemon) prune(ctx context.Context, days float64) (removed int, err error) {
	before := time.Now().Add(-time.Duration(min(max(days, minimumDays), maximumDays) * float64(24*time.Hour)))
	var needed []int64
	for _, needs := range []func() ([]int64, error){d.Inbox.Needs, d.Questions.Needs, d.Sessions.Needs, d.Builds.Needs, d.Schedule.Needs} {
		events, err := needs()
		if needed = append(needed, events...); err != nil {
			return 0, err
		}
	}
	for _, prune := range []func(context.Context, time.Time, []int64) (int, error){d.Inbox.Prune, d.Runs.Prune, d.Outbox.Prune, d.pruneMedia} {
		count, failed := prune(ctx, before, needed)
		removed, err = removed+count, errors.Join(err, failed)
	}
	err = errors.Join(err, d.Runs.PruneHistory(before), d.Snapshots.Prune(ctx, before))
	for _, prune := range append(d.pruners, d.Builds.Prune, d.pruneCaches, d.pruneSessions, d.DB.PruneCopies) {
		err = errors.Join(err, prune(before))
	}
	return removed, errors.Join(err, d.DB.Shrink(ctx))
}

// pruneSessions removes the transcripts that engines keep in the state folder. Those of the last week stay, for the usage reports.
func (d *Daemon) pruneSessions(before time.Time) (err error) {
	before = slices.MinFunc([]time.Time{before, time.Now().AddDate(0, 0, -8)}, time.Time.Compare)
	for _, engine := range d.Engine.Known() {
		if pruned, ok := engine.(agent.Pruned); ok {
			err = errors.Join(err, pruned.Prune(before))
		}
	}
	return err
}

// pruneCaches removes the sandbox's caches of the projects that have had no run since a time.
func (d *Daemon) pruneCaches(before time.Time) error { return agent.PruneCaches(d.Config.Home, before) }

// pruneMedia deletes the files and empty folders that were last changed before a time, and returns how many files that
// was. What was saved while a needed event was being handled may be that event's, and stays. Links are not followed.
func (d *Daemon) pruneMedia(ctx context.Context, before time.Time, needed []int64) (removed int, err error) {
	events, err := inbox.Find(d.DB, inbox.Among(needed), -1)
	if err != nil || d.console != nil && d.member == nil { // the real daemon may need them
		return 0, err
	}
	used := func(at time.Time) bool {
		const slack = 2 * time.Second // some disks keep a file's time no better
		return slices.ContainsFunc(events, func(r inbox.Record) bool {
			return at.After(r.Received.Add(-slack)) && (r.Done.IsZero() || at.Before(r.Done.Add(slack)))
		})
	}
	dir := d.Config.Media
	var folders []string
	// One file that cannot be read or removed does not save the others.
	walkErr := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, problem error) error {
		var stat fs.FileInfo
		if problem == nil {
			stat, problem = entry.Info()
		}
		switch path := filepath.Join(dir, name); {
		case problem != nil, name == ".", !stat.ModTime().Before(before), used(stat.ModTime()):
		case entry.IsDir():
			folders = append(folders, path)
		default:
			if problem = os.Remove(path); problem == nil {
				removed++
			}
		}
		if err == nil && !errors.Is(problem, fs.ErrNotExist) {
			err = problem
		}
		return ctx.Err()
	})
	for _, folder := range slices.Backward(folders) {
		_ = os.Remove(folder) // fails if something newer is in it
	}
	return removed, errors.Join(err, walkErr)
}

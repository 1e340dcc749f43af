// Package retention removes what is old and finished, in steps small enough that no reply waits for it.
package retention

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bridge/host/backoff"
	"bridge/host/store"
)

const (
	// Telegram may deliver an update again for 24 hours, and only its stored row shows that it was handled.
	minimumDays = 2
	maximumDays = 100 * 365
	batchRows   = 200
	// The budget and the usage reports count runs, whatever the setting is, so their figures stay for this long at least.
	figuresDays = 90
)

// Cutoff returns the time before which things go if they are kept for a number of days, but never for less than two.
func Cutoff(now time.Time, days float64) time.Time {
	return now.Add(-time.Duration(min(max(days, minimumDays), maximumDays) * float64(24*time.Hour)))
}

// needed selects the finished events that something open still rests on. Their messages carry its buttons and take its
// swipe-replies. A timer's key begins with the event that set it, and the key of a build's event holds the build's number.
const needed = `SELECT CAST(key AS INTEGER) AS event FROM timers
	UNION ALL SELECT coalesce(CAST(record AS TEXT) ->> 'event', 0) FROM session_waits
	UNION ALL SELECT id FROM session_messages
	UNION ALL SELECT event FROM taken WHERE state = 'open'
	UNION ALL SELECT coalesce(CAST(data AS TEXT) ->> 'event', 0) FROM builds WHERE finished IS NULL
	UNION ALL SELECT news.id FROM builds CROSS JOIN inbox AS news
		WHERE builds.finished IS NULL AND news.key GLOB 'build_*' AND news.key GLOB '*:' || builds.id || ':*'`

// An event that is handled again finds its earlier replies and runs, and so does not repeat them.
const eventIsDone = "event NOT IN (SELECT id FROM inbox INDEXED BY inbox_open WHERE done IS NULL)"

// sweep is one change to the rows of a table that are old and not needed. ?1 is the cutoff.
type sweep struct {
	change, table string
	old           string // a comparison with NULL, the unfinished, is never true
	unneeded      string
	before        time.Time
}

// Rows deletes the events, replies and runs that were finished before a time, and returns how many rows it changed.
// Of a run from the last 90 days only the answer goes.
func Rows(ctx context.Context, db *store.DB, before, now time.Time) (changed int, err error) {
	figures := slices.MinFunc([]time.Time{before, Cutoff(now, figuresDays)}, time.Time.Compare)
	for _, s := range []sweep{
		{"DELETE FROM inbox", "inbox",
			"done < ?1 AND NOT EXISTS (SELECT 1 FROM inbox AS first WHERE first.id = inbox.head AND first.done IS NULL)",
			"coalesce(head, id) NOT IN needed", before},
		{"DELETE FROM runs", "runs", "finished < ?1 AND " + eventIsDone, "event NOT IN needed", figures},
		{"UPDATE runs SET result = NULL", "runs", "finished < ?1 AND result IS NOT NULL AND " + eventIsDone, "event NOT IN needed", before},
		// A message that is still being edited is still in use.
		{"DELETE FROM outbox", "outbox", "finished < ?1 AND " + eventIsDone + ` AND (id != handle OR NOT EXISTS (SELECT 1 FROM outbox AS edit
			WHERE edit.kind = 'edit' AND edit.handle = outbox.id AND coalesce(edit.finished, ?1) >= ?1))`,
			"handle NOT IN (SELECT handle FROM outbox WHERE event IN needed)", before},
	} {
		count, err := s.run(ctx, db)
		if changed += count; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// run has a reader do the searching, so the writer is held only for one short list of ids.
func (s sweep) run(ctx context.Context, db *store.DB) (changed int, err error) {
	find := "WITH needed AS (" + needed + ") SELECT count(*), coalesce(max(id), 0), json_group_array(id) FROM (SELECT id FROM " +
		s.table + " WHERE id > ?2 AND " + s.old + " AND " + s.unneeded + " ORDER BY id LIMIT ?3)"
	change := s.change + " WHERE id IN (SELECT value FROM json_each(?2)) AND " + s.old // a retry may have come between
	cutoff := s.before.UnixMilli()
	for count, last := batchRows, int64(0); count == batchRows; changed += count {
		var ids string
		if _, err = db.Get(find, store.Args{cutoff, last, batchRows}, &count, &last, &ids); err == nil && count > 0 {
			began := time.Now()
			if err = db.Do(store.Exec(change, cutoff, ids)); count == batchRows {
				backoff.Sleep(ctx, 2*time.Since(began)) // most replies then find the writer free
			}
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// inUse returns a test for the times at which a file may have been saved for an event that is unfinished or needed.
func inUse(db *store.DB) (func(time.Time) bool, error) {
	const slack = 2000 // some disks keep a file's time to two seconds
	var spans [][2]int64
	err := db.Each("WITH needed AS ("+needed+`) SELECT received, done FROM inbox WHERE id IN needed AND done IS NOT NULL
		UNION ALL SELECT received, 1 << 62 FROM inbox INDEXED BY inbox_open WHERE done IS NULL`, nil,
		func(scan func(...any) error) error {
			var from, to int64
			err := scan(&from, &to)
			spans = append(spans, [2]int64{from - slack, to + slack})
			return err
		})
	return func(at time.Time) bool {
		return slices.ContainsFunc(spans, func(s [2]int64) bool { return s[0] <= at.UnixMilli() && at.UnixMilli() <= s[1] })
	}, err
}

// Media deletes the files and empty folders below dir that were last changed before a time, and returns how many files
// that was. What may belong to an event that is unfinished or needed stays. Links are not followed.
func Media(ctx context.Context, db *store.DB, dir string, before time.Time) (removed int, err error) {
	used, err := inUse(db)
	if err != nil {
		return 0, err
	}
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

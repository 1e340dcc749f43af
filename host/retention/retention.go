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

	"bridge/host/store"
)

const (
	// Telegram may deliver an update again for 24 hours, and only its stored row shows that it was handled.
	minimumDays = 2
	maximumDays = 100 * 365
	batchRows   = 200
)

// Cutoff returns the time before which things go if they are kept for a number of days, but never for less than two.
func Cutoff(now time.Time, days float64) time.Time {
	return now.Add(-time.Duration(min(max(days, minimumDays), maximumDays) * float64(24*time.Hour)))
}

// An event that is handled again finds its earlier replies and runs, and so does not repeat them.
const eventIsDone = "event NOT IN (SELECT id FROM inbox INDEXED BY inbox_open WHERE done IS NULL)"

// expired says which rows of each table may go, with ?1 as the cutoff. A comparison with NULL, the unfinished, is never true.
var expired = [...]struct{ table, condition string }{
	{"inbox", "done < ?1 AND NOT EXISTS (SELECT 1 FROM inbox AS first WHERE first.id = inbox.head AND first.done IS NULL)"},
	{"runs", "finished < ?1 AND " + eventIsDone},
	// A message that is still being edited is still in use.
	{"outbox", "finished < ?1 AND " + eventIsDone + ` AND (id != handle OR NOT EXISTS (SELECT 1 FROM outbox AS edit
		WHERE edit.kind = 'edit' AND edit.handle = outbox.id AND coalesce(edit.finished, ?1) >= ?1))`},
}

// Rows deletes the events, replies and runs that were finished before a time, and returns how many that was.
func Rows(ctx context.Context, db *store.DB, before time.Time) (removed int, err error) {
	cutoff := before.UnixMilli()
	for _, e := range expired {
		rows := " FROM " + e.table + " WHERE " + e.condition
		// A reader does the searching, so the writer is held only for one short range of ids.
		find := "SELECT count(*), coalesce(min(id), 0), coalesce(max(id), 0) FROM (SELECT id" + rows + " AND id > ?2 ORDER BY id LIMIT ?3)"
		for count, first, last := batchRows, int64(0), int64(0); count == batchRows; removed += count {
			if _, err = db.Get(find, store.Args{cutoff, last, batchRows}, &count, &first, &last); err == nil && count > 0 {
				err = db.Do(store.Exec("DELETE"+rows+" AND id BETWEEN ?2 AND ?3", cutoff, first, last))
			}
			if err = errors.Join(err, ctx.Err()); err != nil {
				return removed, err
			}
		}
	}
	return removed, nil
}

// Media deletes the files and empty folders below dir that were last changed before a time, and returns how many files
// that was. Whatever is as new as an unfinished event may belong to it, and stays. Links are not followed.
func Media(ctx context.Context, db *store.DB, dir string, before time.Time) (removed int, err error) {
	var cutoff int64
	const query = "SELECT min(?1, coalesce(min(received), ?1)) FROM inbox INDEXED BY inbox_open WHERE done IS NULL"
	if _, err := db.Get(query, store.Args{before.UnixMilli()}, &cutoff); err != nil {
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
		case problem != nil, name == ".", stat.ModTime().UnixMilli() >= cutoff:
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

package store

import (
	"context"
	"errors"
	"math"
	"time"

	"bridge/host/sys/backoff"
)

const sweepRows = 200

// Sweep is one change to the old rows of a table.
type Sweep struct {
	Change, Table string
	Old           string // a condition, in which ?1 is the cutoff
	Unneeded      string // another, in which needed holds the events that something open still rests on
}

// Sweep makes a change in steps so small that no reply waits for it, and returns how many rows it changed.
// A reader does the searching, so the writer is held only for one short list of ids.
func (db *DB) Sweep(ctx context.Context, s Sweep, before time.Time, needed []int64) (changed int, err error) {
	find := `WITH needed AS (SELECT value FROM json_each(?4) WHERE value IS NOT NULL)
		SELECT count(*), coalesce(max(id), 0), json_group_array(id) FROM
		(SELECT id FROM ` + s.Table + " WHERE id > ?2 AND " + s.Old + " AND " + s.Unneeded + " ORDER BY id LIMIT ?3)"
	change := s.Change + " WHERE id IN (SELECT value FROM json_each(?2)) AND " + s.Old // a retry may have come between
	list := string(Encode(needed))
	for count, last := sweepRows, int64(0); count == sweepRows; changed += count {
		var ids string
		if _, err = db.Get(find, Args{before.UnixMilli(), last, sweepRows, list}, &count, &last, &ids); err == nil && count > 0 {
			began := time.Now()
			if err = db.Do(Exec(change, before.UnixMilli(), ids)); count == sweepRows {
				backoff.Sleep(ctx, 2*time.Since(began)) // most replies then find the writer free
			}
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// Shrink gives unused pages back to the disk, a megabyte at a time so that other writes get their turn.
func (db *DB) Shrink(ctx context.Context) error {
	for last := math.MaxInt; ctx.Err() == nil; {
		var free int
		if _, err := db.Get("PRAGMA freelist_count", nil, &free); err != nil {
			return err
		}
		if free == 0 || free >= last {
			// The file is cut when the write-ahead log is folded in, which cannot happen inside a transaction.
			_, err := db.writer.pool.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
			return err
		}
		last = free
		if err := db.Do(Exec("PRAGMA incremental_vacuum(256)")); err != nil {
			return err
		}
	}
	return ctx.Err()
}

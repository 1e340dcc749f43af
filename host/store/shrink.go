package store

import (
	"context"
	"math"
)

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

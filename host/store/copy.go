package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"bridge/host/sys/atomicfile"
)

// copyPrefix and a format's number name the copy from before a migration.
const copyPrefix = FileName + ".format-"

// CopyTo writes the database as it is at one moment to a private file. It holds up no write.
func (db *DB) CopyTo(ctx context.Context, path string) error {
	draft := path + ".new"
	defer func() { _ = os.Remove(draft) }() // only a failure leaves it
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	} else if _, err := db.readers.ExecContext(ctx, "VACUUM INTO ?", draft); err != nil {
		return db.watch(err)
	}
	defer atomicfile.SyncDir(filepath.Dir(path))
	return atomicfile.Rename(draft, path)
}

// keepCopy copies a database that is about to be migrated, since there is no other way back.
func (db *DB) keepCopy() error {
	var version int
	if _, err := db.Get("PRAGMA user_version", nil, &version); err != nil || version == 0 || version == len(migrations()) {
		return err
	}
	if err := db.CopyTo(context.Background(), filepath.Join(filepath.Dir(db.path), fmt.Sprint(copyPrefix, version))); err != nil {
		return fmt.Errorf("it is not upgraded until there is room for a copy beside it: %w", err)
	}
	return nil
}

// PruneCopies removes the copies that migrations made before a time.
func (db *DB) PruneCopies(before time.Time) (err error) {
	dir := filepath.Dir(db.path)
	names, _ := fs.Glob(os.DirFS(dir), copyPrefix+"*") // the pattern is valid
	for _, name := range names {
		if info, gone := os.Stat(filepath.Join(dir, name)); gone == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
		}
	}
	return err
}

// Rewrite returns the write that puts each text or JSON value that holds any of parts through change, in all tables.
// Nothing else may write until it is done.
func (db *DB) Rewrite(parts []string, change func(string) string) (Write, error) {
	const columns = `SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND c.type IN ('TEXT', 'BLOB')`
	all, err := List(db, columns, nil, func(c *[2]string) []any { return []any{&c[0], &c[1]} })
	writes := []Write{Exec("CREATE TEMP TABLE IF NOT EXISTS rewritten (old PRIMARY KEY, new)")}
	for _, c := range all {
		values, failed := Column[any](db, fmt.Sprintf(`SELECT DISTINCT %[2]q FROM %[1]q t
			WHERE EXISTS (SELECT 1 FROM json_each(?) part WHERE instr(CAST(t.%[2]q AS TEXT), part.value))`, c[0], c[1]), string(Encode(parts)))
		err = errors.Join(err, failed)
		for _, old := range values {
			var fresh any = change(fmt.Sprintf("%s", old))
			if _, isBlob := old.([]byte); isBlob {
				fresh = []byte(fresh.(string))
			}
			writes = append(writes, Exec("INSERT INTO rewritten VALUES (?, ?)", old, fresh))
		}
		update := `UPDATE OR REPLACE %[1]q SET %[2]q = (SELECT new FROM rewritten WHERE old = %[2]q) WHERE %[2]q IN (SELECT old FROM rewritten)`
		writes = append(writes, Exec(fmt.Sprintf(update, c[0], c[1])), Exec("DELETE FROM rewritten"))
	}
	return All(writes...), err
}

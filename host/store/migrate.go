package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// The format version is the number of these files that have been applied, in order of name.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

func migrations() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // the pattern is valid
	return names
}

func checkVersion(version int) error {
	if known := len(migrations()); version > known {
		return fmt.Errorf("it has format %d, from a newer bridge, and this one knows up to %d: upgrade bridge", version, known)
	}
	return nil
}

func migrate(tx *Tx) error {
	var version int
	if _, err := tx.Get("PRAGMA user_version", nil, &version); err != nil {
		return err
	}
	for i, name := range migrations()[version:] {
		script, err := migrationFiles.ReadFile(name)
		if err != nil {
			return err
		}
		step := fmt.Sprintf("%s;\nPRAGMA user_version = %d", script, version+i+1)
		if _, err := tx.conn.ExecContext(context.Background(), step); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func explain(path string, err error) error {
	if code := errorCode(err); code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB {
		return fmt.Errorf("the database %s is damaged and was left untouched: restore a backup, "+
			"or move it and its -wal and -shm files away to start afresh (%w)", path, err)
	}
	return fmt.Errorf("cannot use the database %s: %w", path, err)
}

// errorCode is SQLite's primary result code, or 0 for another kind of error.
func errorCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

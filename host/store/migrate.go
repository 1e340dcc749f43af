package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
)

// The format version is the number of these files that have been applied, in order of name.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

func migrations() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // the pattern is valid
	return names
}

// checkFormat refuses a database that the migrations cannot start from.
func (db *DB) checkFormat() error {
	var version, objects int
	const query = "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version"
	if _, err := db.Get(query, nil, &version, &objects); err != nil {
		return err
	}
	switch known := len(migrations()); {
	case version > known:
		return &Unusable{
			Problem: fmt.Sprintf("the database %s has format %d, from a newer bridge, and this one knows up to %d", db.path, version, known),
			Advice:  "upgrade bridge, restore a backup from before the newer one ran, or put the copy that it kept, " + copyPrefix + "N, in its place",
		}
	case version < 0, version == 0 && objects > 0:
		return damage("it has no format that a bridge writes")
	}
	return nil
}

func migrate(tx *Tx) error {
	var version int
	if _, err := tx.Get("PRAGMA user_version", nil, &version); err != nil {
		return err
	}
	for i, name := range migrations()[version:] {
		script, _ := migrationFiles.ReadFile(name) // it is embedded
		step := fmt.Sprintf("%s;\nPRAGMA user_version = %d", script, version+i+1)
		if _, err := tx.conn.ExecContext(context.Background(), step); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

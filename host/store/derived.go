package store

import (
	"database/sql"
	"errors"
	"log/slog"
)

// OpenDerived opens a database of its own, for data that can be made again, and runs schema in it. It has no
// migrations, and a power cut may undo its latest writes.
func OpenDerived(path, schema string, log *slog.Logger) (*DB, error) {
	if err := create(path); err != nil {
		return nil, err
	}
	readers, err := sql.Open("sqlite", source(path)+"&mode=ro")
	if err != nil {
		return nil, err
	}
	db := &DB{path: path, readers: readers, damaged: make(chan error, 1)}
	if db.writer, err = newWriter(path, "NORMAL", log, db.watch); err == nil {
		err = db.Do(Exec(schema))
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

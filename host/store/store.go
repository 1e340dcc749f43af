// Package store is the SQLite database: durable, ordered writes that share disk syncs, and concurrent reads.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	_ "modernc.org/sqlite" // the driver
)

// FileName is the database's name in the state folder.
const FileName = "bridge.db"

// DB is an open database. Its methods are safe for concurrent use.
type DB struct {
	path    string
	readers *sql.DB
	queries sync.Map // SQL text to *sql.Stmt
	writer  *writer  // nil when read-only
	damaged chan error
	noted   sync.Once
}

// Open opens the database in dir for the daemon, creating or migrating it.
// One that is damaged or from a newer bridge is left as it is, and the error is an *Unusable.
func Open(dir string, log *slog.Logger) (*DB, error) { return openWith(dir, "FULL", log) }

func openWith(dir, synchronous string, log *slog.Logger) (*DB, error) {
	path := filepath.Join(dir, FileName)
	if err := create(path); err != nil {
		return nil, err
	}
	db, err := OpenReadOnly(dir)
	if err != nil {
		return nil, err
	}
	if err = db.admit(); err == nil {
		err = db.keepCopy()
	}
	if err == nil {
		db.writer, err = newWriter(path, synchronous, log, db.watch)
	}
	if err == nil {
		err = db.Do(migrate)
	}
	if err != nil {
		return nil, errors.Join(db.explain(err), db.Close())
	}
	return db, nil
}

// create makes a missing database's file, since SQLite gives its side files the mode of the main one.
func create(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.RemoveAll(path + sealSuffix); err != nil { // it tells of a database that was moved away
		return err
	}
	return os.WriteFile(path, nil, 0o600)
}

// OpenReadOnly opens the database in dir beside a daemon that may be running.
// Without a database the error matches fs.ErrNotExist.
func OpenReadOnly(dir string) (*DB, error) {
	path := filepath.Join(dir, FileName)
	if err := checkNotEmptied(path); err != nil {
		return nil, (&DB{path: path}).explain(err)
	}
	readers, err := sql.Open("sqlite", source(path)+"&mode=ro")
	if err != nil {
		return nil, err
	}
	readers.SetMaxOpenConns(2)
	db := &DB{path: path, readers: readers, damaged: make(chan error, 1)}
	if err := db.checkFormat(); err != nil {
		return nil, errors.Join(db.explain(err), db.Close())
	}
	return db, nil
}

func source(path string) string {
	u := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return u.String() + "?_pragma=busy_timeout(5000)&_pragma=cache_size(-512)"
}

// Close commits what is queued and closes the database.
func (db *DB) Close() error {
	// The writer goes last, so that it can fold the write-ahead log into the main file.
	err := db.readers.Close()
	if db.writer != nil {
		err = errors.Join(err, db.writer.close())
		db.seal()
	}
	return err
}

// Args are the values for a statement's placeholders.
type Args = []any

// Get reads one row into dest, and reports whether there was one.
func (db *DB) Get(query string, args Args, dest ...any) (bool, error) {
	stmt, err := db.prepared(query)
	if err != nil {
		return false, err
	}
	return found(db.watch(stmt.QueryRow(args...).Scan(dest...)))
}

func (db *DB) prepared(query string) (*sql.Stmt, error) {
	if stmt, ok := db.queries.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := db.readers.Prepare(query)
	if err != nil {
		return nil, fmt.Errorf("reading the database: %w", db.watch(err))
	}
	db.queries.Store(query, stmt)
	return stmt, nil
}

func found(err error) (bool, error) {
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

package store

import (
	"context"
	"database/sql"
	"time"
)

// Write changes the database. It may be run again after a rollback, so it must have no other lasting effect.
type Write func(*Tx) error

// Exec is the Write of one statement.
func Exec(query string, args ...any) Write {
	return func(tx *Tx) error { return tx.Exec(query, args...) }
}

// All is the Write of several, which take effect together or not at all.
func All(writes ...Write) Write {
	return func(tx *Tx) error {
		for _, write := range writes {
			if err := write(tx); err != nil {
				return err
			}
		}
		return nil
	}
}

// Do runs write after everything queued so far, and returns once it is on disk.
func (db *DB) Do(write Write) error {
	result := make(chan error, 1)
	db.writer.add(pending{write: write, done: func(err error) { result <- err }})
	return <-result
}

// CatchUp returns once everything queued so far is on disk. It costs no sync of its own.
func (db *DB) CatchUp() error { return db.Do(All()) }

// Queue runs write after everything queued so far, without waiting. While the disk is full it is kept and tried again.
// Once it is on disk, committed (if not nil) is called, in the order of queueing; it must not block or call Do.
func (db *DB) Queue(write Write, committed func()) {
	db.writer.add(db.patient(write, committed))
}

// Soon is Queue for bookkeeping that nobody waits for. It goes with the next write, or else in a few milliseconds,
// so that a reply which follows does not wait for a sync of its own.
func (db *DB) Soon(write Write) {
	db.writer.hold(db.patient(write, nil))
	time.AfterFunc(20*time.Millisecond, db.writer.wake.Send)
}

func (db *DB) patient(write Write, committed func()) pending {
	return pending{write: write, patient: true, done: func(err error) {
		if err != nil {
			db.writer.log.Error("a database write failed", "error", err)
		} else if committed != nil {
			committed()
		}
	}}
}

// Tx is the transaction that a Write runs in.
type Tx struct {
	conn  *sql.Conn
	stmts map[string]*sql.Stmt
}

// Exec runs a statement.
func (tx *Tx) Exec(query string, args ...any) error {
	stmt, err := tx.prepared(query)
	if err == nil {
		_, err = stmt.Exec(args...)
	}
	return err
}

// Get runs a query, or a statement with RETURNING, and reports whether it gave a row.
func (tx *Tx) Get(query string, args Args, dest ...any) (bool, error) {
	stmt, err := tx.prepared(query)
	if err != nil {
		return false, err
	}
	return found(stmt.QueryRow(args...).Scan(dest...))
}

func (tx *Tx) prepared(query string) (stmt *sql.Stmt, err error) {
	if stmt = tx.stmts[query]; stmt == nil {
		if stmt, err = tx.conn.PrepareContext(context.Background(), query); err == nil {
			tx.stmts[query] = stmt
		}
	}
	return stmt, err
}

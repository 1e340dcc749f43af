package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Unusable is the error for a database that is damaged or from a newer bridge. Trying again will not help.
type Unusable struct{ Problem, Advice string }

func (r *Unusable) Error() string { return r.Problem + ": " + r.Advice }

const (
	// A database up to this size is read whole at every start.
	smallDatabase = 2 << 20
	// The seal is a file beside the database. A clean close records the database's size and time in it, and a
	// sighting of damage records that instead. A seal that does not match makes the next start read everything.
	sealSuffix = "-seal"
)

// damage is a fault in the file that SQLite reported as a result, or did not notice.
type damage string

func (d damage) Error() string { return string(d) }

func isDamage(err error) bool {
	_, found := errors.AsType[damage](err)
	code := errorCode(err)
	return found || code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB
}

// errorCode is SQLite's primary result code, or 0 for another kind of error.
func errorCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// explain adds the file's name, and what to do about damage.
func (db *DB) explain(err error) error {
	switch _, refused := errors.AsType[*Unusable](err); {
	case err == nil, refused:
		return err
	case isDamage(err):
		return &Unusable{
			Problem: fmt.Sprintf("the database %s is damaged (%v)", db.path, err),
			Advice:  "restore a backup, or move it and its -wal and -shm files away to start afresh, which keeps your settings, scripts and notes",
		}
	}
	return fmt.Errorf("cannot use the database %s: %w", db.path, err)
}

// Damaged delivers one error, with advice, when any read or write has met damage.
func (db *DB) Damaged() <-chan error { return db.damaged }

// watch passes an error on, and takes note if it shows damage.
func (db *DB) watch(err error) error {
	if isDamage(err) {
		db.noted.Do(func() {
			_ = os.WriteFile(db.path+sealSuffix, []byte("damaged"), 0o600) // without it, the damage is met again later
			db.damaged <- db.explain(err)
		})
	}
	return err
}

// Check reads the whole database, without holding up writes.
func (db *DB) Check(ctx context.Context) error {
	var verdict string
	err := db.readers.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict)
	if err == nil && verdict != "ok" {
		err = damage("a page or a row is malformed")
	}
	return db.explain(db.watch(err))
}

// checkNotEmptied tells a database that has lost its contents from a new one. SQLite would take it for new, and
// delete its write-ahead log.
func checkNotEmptied(path string) error {
	if stat, err := os.Stat(path); err != nil || stat.Size() > 0 {
		return err
	}
	for _, suffix := range []string{sealSuffix, "-wal"} {
		if stat, err := os.Stat(path + suffix); err == nil && stat.Size() > 0 {
			return damage("it is empty, but has been in use")
		}
	}
	return nil
}

// admit looks for damage before anything is written. Unless there is a reason for doubt, its cost has a bound.
func (db *DB) admit() error {
	stat, err := os.Stat(db.path)
	if err != nil {
		return err
	}
	seal, err := os.ReadFile(db.path + sealSuffix)
	if doubt := err == nil && string(seal) != sealOf(stat); doubt || stat.Size() <= smallDatabase {
		err = db.Check(context.Background())
	} else {
		err = db.probe()
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(db.path + sealSuffix)
}

// probe reads the pages that lead to the newest row of each table, which is where new rows go.
func (db *DB) probe() error {
	tables, err := Column[string](db, "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND NOT wr")
	for i := 0; err == nil && i < len(tables); i++ {
		err = db.watch(db.readers.QueryRow(fmt.Sprintf("SELECT max(rowid) FROM %q", tables[i])).Scan(new(any)))
	}
	return err
}

// seal records the closed file, unless the seal already tells of damage. With none the next start only probes.
func (db *DB) seal() {
	if _, err := os.Stat(db.path + sealSuffix); err == nil {
		return
	}
	if stat, err := os.Stat(db.path); err == nil {
		_ = os.WriteFile(db.path+sealSuffix, []byte(sealOf(stat)), 0o600)
	}
}

func sealOf(stat fs.FileInfo) string { return fmt.Sprint(stat.Size(), stat.ModTime().UnixNano()) }

// Failed reports whether an error is the database's own, such as that of a full disk.
func Failed(err error) bool { return errorCode(err) != 0 }

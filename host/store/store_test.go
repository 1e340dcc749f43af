package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"bridge/tests/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(dir string) (*DB, error) { return Open(dir, slog.New(slog.DiscardHandler)) }

// stored returns a folder with a database that a bridge of format 1 wrote.
func stored(t *testing.T) (dir, path string) {
	dir = filepath.Join(t.TempDir(), "a b#&%41é")
	path = filepath.Join(dir, FileName)
	must.Do(os.Mkdir(dir, 0o700))
	must.Do(os.WriteFile(path, must.Get(os.ReadFile("testdata/format1.db")), 0o600))
	return dir, path
}

func text(db *DB, query string) (value string) {
	must.Get(db.Get(query, nil, &value))
	return value
}

// fill adds rows of 2 KB, which are more than a small database holds.
const fill = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500)
	INSERT INTO inbox (seq, name, bot, chat, thread, message_id, raw, received, done)
	SELECT i, 'message', 1, 1, 0, i, CAST(printf('row %d.%2000s', i, '') AS BLOB), 0, 1 FROM n`

func large(t *testing.T) (dir, path string) {
	dir, path = stored(t)
	db := must.Get(open(dir))
	must.Do(errors.Join(db.Do(Exec(fill)), db.Close()))
	return dir, path
}

// spoil overwrites the page that holds some text, and sets the file's time forward by an amount.
func spoil(path, holding string, later time.Duration) {
	data, changed := must.Get(os.ReadFile(path)), must.Get(os.Stat(path)).ModTime().Add(later)
	copy(data[bytes.LastIndex(data, []byte(holding))&^4095:], bytes.Repeat([]byte{0xa5}, 4096))
	must.Do(errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, changed, changed)))
}

func alter(path, statement string) {
	db := must.Get(sql.Open("sqlite", source(path)))
	must.Get(db.Exec(statement))
	must.Do(db.Close())
}

func expectRefusal(t *testing.T, dir, problem string) {
	t.Helper()
	path := filepath.Join(dir, FileName)
	before := must.Get(os.ReadFile(path))
	walBefore, _ := os.ReadFile(path + "-wal")
	for range 2 {
		db, err := open(dir)
		if err == nil {
			must.Do(db.Close())
		}
		if r, ok := errors.AsType[*Unusable](err); !ok || !strings.Contains(r.Problem, problem) || r.Advice == "" {
			t.Fatalf("got %v, want a refusal that says %q", err, problem)
		}
	}
	if wal, _ := os.ReadFile(path + "-wal"); !bytes.Equal(wal, walBefore) || !bytes.Equal(before, must.Get(os.ReadFile(path))) {
		t.Error("the database was changed")
	}
}

func TestFormatOneMigratesToWhatANewDatabaseHas(t *testing.T) {
	dir, _ := stored(t)
	old, fresh := must.Get(open(dir)), must.Get(open(t.TempDir()))
	defer func() { must.Do(errors.Join(old.Close(), fresh.Close())) }()
	const schema = "SELECT group_concat(sql, char(10) ORDER BY name) FROM sqlite_schema"
	for query, want := range map[string]string{
		schema:                                        text(fresh, schema),
		"PRAGMA user_version":                         fmt.Sprint(len(migrations())),
		"PRAGMA integrity_check":                      "ok",
		"SELECT count(*) FROM inbox":                  "3",
		"SELECT output FROM runs":                     "20",
		"SELECT value FROM kv WHERE space = 'script'": `"green"`,
		"SELECT CAST(body AS TEXT) ->> 'text' FROM outbox WHERE finished IS NULL": "kept green",
	} {
		if got := text(old, query); got != want {
			t.Errorf("%s gives %q, want %q", query, got, want)
		}
	}
}

func TestMigrationsHaveANumberEach(t *testing.T) {
	last := 0
	for _, name := range migrations() {
		var number int
		if _, err := fmt.Sscanf(name, "migrations/%3d_", &number); err != nil || number != last+1 {
			t.Errorf("%s does not follow number %d", name, last)
		}
		last = number
	}
}

func TestAnUnusableDatabaseIsRefusedUntouched(t *testing.T) {
	for name, c := range map[string]struct {
		problem string
		change  func(path string)
	}{
		"newer":     {"format 999, from a newer bridge", func(path string) { alter(path, "PRAGMA user_version = 999") }},
		"negative":  {"damaged", func(path string) { alter(path, "PRAGMA user_version = -1") }},
		"foreign":   {"damaged", func(path string) { alter(path, "PRAGMA user_version = 0") }},
		"header":    {"damaged", func(path string) { spoil(path, "SQLite format 3", 0) }},
		"a page":    {"damaged", func(path string) { spoil(path, "kept blue", 0) }},
		"cut short": {"damaged", func(path string) { must.Do(os.Truncate(path, 3*4096)) }},
	} {
		t.Run(name, func(t *testing.T) {
			dir, path := stored(t)
			c.change(path)
			expectRefusal(t, dir, c.problem)
		})
	}
}

func TestALargeDatabaseThatChangedWhileClosedIsReadWhole(t *testing.T) {
	dir, path := large(t)
	spoil(path, "row 700.", time.Minute)
	expectRefusal(t, dir, "damaged")

	must.Do(os.WriteFile(path, must.Get(os.ReadFile("testdata/format1.db")), 0o600))
	must.Do(must.Get(open(dir)).Close()) // a restored backup is taken
}

func TestDamageAmongTheNewestRowsIsFoundAfterACrash(t *testing.T) {
	dir, path := large(t)
	must.Do(os.Remove(path + sealSuffix))
	spoil(path, "row 1500.", 0)
	expectRefusal(t, dir, "damaged")
}

func TestSilentDamageIsRefusedOnceItHasBeenMet(t *testing.T) {
	for name, meet := range map[string]func(*DB) error{
		"check": func(db *DB) error { return db.Check(t.Context()) },
		"write": func(db *DB) error { return db.Do(Exec("DELETE FROM inbox WHERE seq = 700")) },
		"read": func(db *DB) error {
			_, err := db.Get("SELECT sum(length(why)) FROM inbox", nil, new(int))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, path := large(t)
			spoil(path, "row 700.", 0)
			db := must.Get(open(dir)) // the start does not read that far
			if err := meet(db); err == nil || len(db.Damaged()) != 1 {
				t.Errorf("got %v, and %d reports", err, len(db.Damaged()))
			}
			must.Do(db.Close())
			expectRefusal(t, dir, "damaged")
		})
	}
}

func TestShrinkGivesSpaceBack(t *testing.T) {
	dir, path := large(t)
	db := must.Get(open(dir))
	defer func() { must.Do(db.Close()) }()
	must.Do(errors.Join(db.Do(Exec("DELETE FROM inbox")), db.Shrink(t.Context())))
	if size := must.Get(os.Stat(path)).Size(); size > 512<<10 {
		t.Errorf("the file still has %d bytes", size)
	}
}

func TestAnEmptiedDatabaseIsNotTakenForANewOne(t *testing.T) {
	dir, path := stored(t)
	must.Do(must.Get(open(dir)).Close())
	must.Do(os.Truncate(path, 0))
	expectRefusal(t, dir, "it is empty")

	must.Do(errors.Join(os.Remove(path+sealSuffix), os.WriteFile(path+"-wal", []byte("the last writes"), 0o600)))
	expectRefusal(t, dir, "it is empty")

	must.Do(errors.Join(os.Remove(path), os.Rename(path+"-wal", path+sealSuffix)))
	must.Do(must.Get(open(dir)).Close())
}

package retention

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"bridge/host/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, writes ...store.Write) *store.DB {
	db := must(store.Open(t.TempDir(), slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { must(0, db.Close()) })
	must(0, db.Do(store.All(writes...)))
	return db
}

func event(id int, received int64, head, done any) store.Write {
	return store.Exec(`INSERT INTO inbox (id, seq, name, bot, chat, thread, message_id, raw, received, head, done)
		VALUES (?1, ?1, 'message', 1, 1, 0, ?1, '{}', ?, ?, ?)`, id, received, head, done)
}

func reply(id, event, handle int, kind string, finished any) store.Write {
	return store.Exec(`INSERT INTO outbox (id, event, handle, kind, finished, key, bot, chat, thread, body, state, created)
		VALUES (?, ?, ?, ?, ?, '', 1, 1, 0, '{}', '', 0)`, id, event, handle, kind, finished)
}

func run(id, event int, finished any) store.Write {
	return store.Exec(`INSERT INTO runs (id, event, finished, key, route, profile, lane, queued, started)
		VALUES (?, ?, ?, '', '', '', '', 0, 0)`, id, event, finished)
}

func TestOnlyWhatIsOldAndFinishedGoes(t *testing.T) {
	const old, cutoff, recent = 1, 100, 200
	writes := []store.Write{
		event(1, old, nil, old), event(2, old, nil, nil), event(3, old, 2, old), event(4, old, nil, recent),
		run(1, 1, old), run(2, 2, old), run(3, 1, nil), run(4, 1, recent),
		reply(1, 1, 1, "text", old), reply(2, 1, 1, "edit", old),
		reply(3, 2, 3, "text", old), // its event is unfinished
		reply(4, 1, 4, "text", nil), // parked
		reply(5, 1, 5, "text", old), reply(6, 1, 5, "edit", old), reply(7, 4, 5, "edit", recent),
		reply(8, 1, 8, "text", old), reply(9, 4, 8, "edit", nil),
	}
	for i := range 2*batchRows - 1 {
		writes = append(writes, event(10+i, old, nil, old))
	}
	db := open(t, writes...)
	if removed := must(Rows(t.Context(), db, time.UnixMilli(cutoff))); removed != 2*batchRows+4 {
		t.Errorf("%d rows were removed", removed)
	}
	for table, want := range map[string]string{"inbox": "2,3,4", "runs": "2,3,4", "outbox": "3,4,5,7,8,9"} {
		var got string
		if must(db.Get("SELECT group_concat(id ORDER BY id) FROM "+table, nil, &got)); got != want {
			t.Errorf("%s keeps %s, want %s", table, got, want)
		}
	}
}

func TestTwoDaysAreAlwaysKept(t *testing.T) {
	now := time.Now()
	for days, want := range map[float64]time.Duration{0.01: 48, 90: 90 * 24, 1e300: maximumDays * 24} {
		if got := now.Sub(Cutoff(now, days)); got != want*time.Hour {
			t.Errorf("%g days keep %s", days, got)
		}
	}
}

func TestOldMediaGoesUnlessAnUnfinishedEventMayNeedIt(t *testing.T) {
	daysAgo := func(n int) time.Time { return time.Now().AddDate(0, 0, -n) }
	dir := t.TempDir()
	for name, age := range map[string]int{"a/deep/old": 50, "b/old": 50, "b/new": 1, "needed": 20} {
		path := filepath.Join(dir, name)
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600), os.Chtimes(path, daysAgo(age), daysAgo(age))))
	}
	for _, name := range []string{"a/deep", "a", "b"} {
		must(0, os.Chtimes(filepath.Join(dir, name), daysAgo(50), daysAgo(50)))
	}
	must(0, os.Mkdir(filepath.Join(dir, "fresh"), 0o700))
	removed := must(Media(t.Context(), open(t, event(1, daysAgo(30).UnixMilli(), nil, nil)), dir, daysAgo(10)))
	var left []string
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		left = append(left, name)
		return err
	}))
	if removed != 2 || fmt.Sprint(left) != "[. b b/new fresh needed]" {
		t.Errorf("%d were removed, leaving %v", removed, left)
	}
}

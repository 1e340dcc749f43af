package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent/engines"
	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/daemon/core"
	"bridge/host/schedule"
	"bridge/host/store"
	"bridge/tests/must"
)

func open(t *testing.T, writes ...store.Write) *store.DB {
	db := must.Get(store.Open(t.TempDir(), slog.New(slog.DiscardHandler)))
	t.Cleanup(func() { must.Do(db.Close()) })
	must.Do(db.Do(store.All(writes...)))
	return db
}

// pruneOnce prunes as a daemon does that has just started on db, and leaves its builds waiting.
func pruneOnce(t *testing.T, db *store.DB, paths config.Paths, days float64) (removed int) {
	d, quiet := &Daemon{}, slog.New(slog.DiscardHandler)
	defer d.Close()
	must.Do(d.Open(t.Context(), core.Outside{
		Config: &config.Config{Paths: paths, OwnerID: 1}, Dir: paths.State, DB: db, Log: quiet, Messages: quiet,
		Scripts: noScripts{}, Telegram: offline{}, Host: runs.Bare(), Engine: engines.New(nil, []string{}, ""),
	}))
	d.Schedule = &schedule.Scheduler{Config: schedule.Config{DB: db}}
	d.Runs.Hold(true)
	must.Do(d.Builds.Resume())
	return must.Get(d.prune(t.Context(), days))
}

type noScripts struct{}

func (noScripts) Handle(*inbox.Job) error  { return nil }
func (noScripts) Listens(string) bool      { return false }
func (noScripts) Setting(string, any) bool { return false }

type offline struct{}

func (offline) Call(context.Context, string, telegram.Params) (gjson.Result, error) {
	return gjson.Result{}, &telegram.Error{Description: "offline"}
}

func home(t *testing.T) config.Paths { return config.PathsIn(t.TempDir()) }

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
		VALUES (?, ?, ?, '', '', 'build', '', 0, 0)`, id, event, finished) // any other open one ends at a start
}

func TestOnlyWhatIsOldAndFinishedGoes(t *testing.T) {
	const old, batchRows = 1, 200
	recent := daysAgo(1).UnixMilli()
	writes := []store.Write{
		event(1, old, nil, old), event(2, old, nil, nil), event(3, old, 2, old), event(4, old, nil, recent),
		run(1, 1, old), run(2, 2, old), run(3, 1, nil), run(4, 1, recent),
		reply(1, 1, 1, "text", old), reply(2, 1, 1, "edit", old),
		reply(3, 2, 3, "text", old), // its event is unfinished
		reply(4, 1, 4, "text", nil), // parked
		reply(5, 1, 5, "text", old), reply(6, 1, 5, "edit", old), reply(7, 4, 5, "edit", recent),
		reply(8, 1, 8, "text", old), reply(9, 4, 8, "edit", nil),
		store.Exec("UPDATE outbox SET bot = 0, message_id = id"), // or else the open edit would be given up
	}
	for i := range 2*batchRows - 1 {
		writes = append(writes, event(10+i, old, nil, old))
	}
	db := open(t, writes...)
	if removed := pruneOnce(t, db, home(t), 2); removed != 2*batchRows+4 {
		t.Errorf("%d rows were removed", removed)
	}
	expectRows(t, db, map[string]string{"inbox": "2,3,4", "runs": "2,3,4", "outbox": "3,4,5,7,8,9"})
}

func expectRows(t *testing.T, db *store.DB, ids map[string]string) {
	t.Helper()
	for table, want := range ids {
		var got string
		if must.Get(db.Get("SELECT coalesce(group_concat(id ORDER BY id), '') FROM "+table, nil, &got)); got != want {
			t.Errorf("%s keeps %s, want %s", table, got, want)
		}
	}
}

func TestWhatSomethingOpenRestsOnStaysUntilItCloses(t *testing.T) {
	writes := []store.Write{
		store.Exec(`INSERT INTO timers VALUES ('r1', '1.0.ab.1', 'reminder', 1, 0, 0, 1, NULL, 1, NULL)`),
		store.Exec(`INSERT INTO questions VALUES ('session ask', '{"Key":"session ask","Event":2}'), ('request', '{"Key":"request","Event":6}')`),
		store.Exec(`INSERT INTO session_messages VALUES (3, 'app', 1, 0, '')`),
		store.Exec(`INSERT INTO session_messages VALUES (4, '', 1, 0, '{"id":4,"State":"open"}'), (8, '', 1, 0, '{"id":8,"State":"answered"}')`),
		store.Exec(`INSERT INTO builds VALUES (1, 'a', '', CAST('{"id":1,"event":5}' AS BLOB), NULL), (11, 'b', '', CAST('{"event":8}' AS BLOB), 1)`),
		event(9, 1, 5, 1),                                        // the second photo of the build's album
		reply(10, 8, 5, "edit", 1),                               // its progress, with the button that is showing
		reply(11, 8, 11, "text", 1), reply(12, 1, 11, "edit", 1), // a question that became the reminder's confirmation
	}
	for id := 1; id <= 8; id++ {
		writes = append(writes, event(id, 1, nil, 1), reply(id, id, id, "text", 1))
	}
	db := open(t, writes...)
	pruneOnce(t, db, home(t), 2)
	expectRows(t, db, map[string]string{"inbox": "1,2,3,4,5,6,9", "outbox": "1,2,3,4,5,6,10,11,12"})

	for _, table := range []string{"timers", "questions", "session_messages", "builds"} {
		must.Do(db.Do(store.Exec("DELETE FROM " + table)))
	}
	pruneOnce(t, db, home(t), 2)
	expectRows(t, db, map[string]string{"inbox": "", "outbox": ""})
}

func TestARunsFiguresOutliveItsAnswer(t *testing.T) {
	db := open(t, run(1, 1, daysAgo(91).UnixMilli()), run(2, 1, daysAgo(6).UnixMilli()), run(3, 1, daysAgo(1).UnixMilli()),
		store.Exec("UPDATE runs SET result = 'the answer'"))
	pruneOnce(t, db, home(t), 2)
	expectRows(t, db, map[string]string{"runs": "2,3", "runs WHERE result IS NOT NULL": "3"})
}

func daysAgo(n int) time.Time { return time.Now().AddDate(0, 0, -n) }

func TestTwoDaysAreAlwaysKept(t *testing.T) {
	db := open(t, event(1, 1, nil, 1), event(2, 1, nil, daysAgo(89).UnixMilli()), event(3, 1, nil, time.Now().Add(-47*time.Hour).UnixMilli()))
	for _, step := range []struct {
		days float64
		kept string
	}{{1e300, "1,2,3"}, {90, "2,3"}, {0.01, "3"}} {
		pruneOnce(t, db, home(t), step.days)
		expectRows(t, db, map[string]string{"inbox": step.kept})
	}
}

func TestOldMediaGoesUnlessAnEventMayNeedIt(t *testing.T) {
	paths := home(t)
	dir := paths.Media
	for name, age := range map[string]int{"a/deep/old": 50, "b/old": 50, "b/new": 1, "needed": 20, "kept": 40} {
		path := filepath.Join(dir, name)
		must.Do(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600), os.Chtimes(path, daysAgo(age), daysAgo(age))))
	}
	for _, name := range []string{"a/deep", "a", "b"} {
		must.Do(os.Chtimes(filepath.Join(dir, name), daysAgo(50), daysAgo(50)))
	}
	must.Do(os.Mkdir(filepath.Join(dir, "fresh"), 0o700))
	db := open(t, event(1, daysAgo(30).UnixMilli(), nil, nil), event(2, daysAgo(41).UnixMilli(), nil, daysAgo(39).UnixMilli()),
		store.Exec(`INSERT INTO session_messages VALUES (2, 'app', 1, 0, '')`))
	removed := pruneOnce(t, db, paths, 10)
	var left []string
	must.Do(fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		left = append(left, name)
		return err
	}))
	if removed != 2 || fmt.Sprint(left) != "[. b b/new fresh kept needed]" {
		t.Errorf("%d were removed, leaving %v", removed, left)
	}
}

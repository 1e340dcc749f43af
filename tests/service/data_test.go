package service_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"bridge/host/store"
	"bridge/tests/harness"
)

// change writes to the database of a bridge that is not running.
func change(w *harness.World, statements ...string) {
	for _, statement := range statements {
		w.Alter(store.Exec(statement))
	}
}

const (
	tenDaysAgo = "(unixepoch() - 864000) * 1000"
	fourMB     = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
		INSERT INTO inbox (seq, name, bot, chat, thread, message_id, raw, received, done)
		SELECT i, 'filler', 1, 1, 0, i, CAST(printf('row %d.%2000s', i, '') AS BLOB), 0, ` + tenDaysAgo + ` FROM n`
)

var ageEverything = []string{
	"UPDATE inbox SET done = " + tenDaysAgo + " WHERE done IS NOT NULL",
	"UPDATE outbox SET finished = " + tenDaysAgo, "UPDATE runs SET finished = " + tenDaysAgo,
}

func TestAShorterRetentionRemovesOldMessagesAndMedia(t *testing.T) {
	w := world(t).Start()
	w.TG.Send("old")
	w.TG.WaitMessage("echo: old")
	w.Settle()
	change(w.Stop(), append(ageEverything, fourMB)...)
	w.Write("logs/messages.log", `{"time":"2020-01-01T00:00:00Z","text":"long ago"}`+"\n")
	old := time.Now().AddDate(0, 0, -10)
	w.Must(os.Chtimes(w.Write("media/old.jpg", "old"), old, old))
	w.Write("media/new.jpg", "new")

	recent := w.Start().TG.Send("recent")
	w.TG.WaitMessage("echo: recent")
	if w.Read("media/old.jpg") == "" {
		t.Fatal("the default removed what is ten days old")
	}
	w.Lua("bridge.settings.retention_days = 0.001")
	w.Eventually("the removal", func() bool { return strings.Contains(w.Read("logs/bridge.log"), "removed old data") })
	w.TG.Redeliver(recent.UpdateID)
	w.Settle()
	var left string
	w.Query(`SELECT (SELECT count(*) FROM inbox WHERE name IN ('message', 'filler')) || (SELECT count(result) FROM runs) ||
		(SELECT count(*) FROM outbox WHERE CAST(body AS TEXT) LIKE '%echo: %')`, &left)
	size := len(w.Stop().Read("state/bridge.db"))
	if left != "111" || size > 1<<20 || w.Read("media/old.jpg")+w.Read("media/new.jpg") != "new" {
		t.Errorf("left are the rows %s, %d bytes, and %q", left, size, w.Read("media/old.jpg"))
	}
	if log := w.Read("logs/messages.log"); strings.Contains(log, "long ago") || !strings.Contains(log, "echo: recent") {
		t.Errorf("messages.log holds:\n%s", log)
	}
	w.Contains(w.CLI("usage", "--since", "30d").Stdout, "The bridge's runs: 2,")
}

func TestAStoredDatabaseOfFormatOneCarriesOn(t *testing.T) {
	w := world(t)
	stored, err := os.ReadFile("../../host/store/testdata/format1.db")
	w.Must(err)
	w.Write("state/bridge.db", string(stored))
	w.Lua(`bridge.command { name = "kept", run = function(msg) msg:reply("it is " .. bridge.store.get("kept")) end }`).Start()
	w.TG.WaitMessage("kept green") // it was waiting to be sent
	w.TG.SetNextUpdateID(900000000)
	w.TG.Send("/kept")
	w.TG.WaitMessage("it is green")
}

func TestANewerDatabaseIsRefusedUntouchedAndTakesNoMessage(t *testing.T) {
	w := world(t)
	change(w.Start().Stop(), "PRAGMA user_version = 999")
	before := w.Read("state/bridge.db")
	w.TG.Send("for later")
	expect(w, "run", 1, "newer bridge", "upgrade bridge")
	expect(w, "doctor", 1, "fail  database", "upgrade bridge")
	if w.Read("state/bridge.db") != before || w.TG.Pending() != 1 {
		t.Errorf("the file changed, or the message was taken (%d pending)", w.TG.Pending())
	}
}

func TestDamageDeepInALargeDatabaseStopsTheBridgeWithAWord(t *testing.T) {
	w := world(t)
	change(w.Start().Stop(), fourMB, "DELETE FROM kv WHERE key = 'upkeep'")
	// As when a disk decays, the file's size and time stay the same.
	path := w.Path("state/bridge.db")
	stat, err := os.Stat(path)
	w.Must(err)
	data := []byte(w.Read("state/bridge.db"))
	clear(data[bytes.Index(data, []byte("row 900."))&^4095:][:4096])
	w.Must(errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, stat.ModTime(), stat.ModTime())))

	expect(w, "run", 1, "is damaged", "restore a backup")
	w.TG.WaitMessage("My database is damaged")
	before := w.Read("state/bridge.db")
	if out := expect(w, "run", 1, "is damaged"); strings.Contains(out, "live") || w.Read("state/bridge.db") != before {
		t.Error("the next start used the database")
	}
}

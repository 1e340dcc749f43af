package bench

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
	"bridge/host/store"
	"bridge/tests/harness"
)

const keepAll = "\nbridge.settings.retention_days = 0"

// busyDay is 50 agent turns, each with a message, a run, a progress message that is edited twice, and a 1 KB answer.
func busyDay(at time.Time) store.Write {
	const turns = "WITH RECURSIVE n(i) AS (SELECT ?1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1 + 49) "
	return store.All(
		store.Exec(turns+`INSERT INTO inbox (id, key, seq, name, bot, chat, thread, message_id, raw, received, done)
			SELECT i, '42 1001 ' || i, i, 'message', 42, 1, 0, i, randomblob(400), ?1, ?1 FROM n`, at.UnixMilli()),
		store.Exec(turns+`INSERT INTO runs (id, event, key, route, profile, lane, queued, started, finished, result)
			SELECT i, i, hex(randomblob(12)), 'chat', 'chat', 'chat:1:0', ?1, ?1, ?1, randomblob(1250) FROM n`, at.UnixMilli()),
		store.Exec(turns+`INSERT INTO outbox (id, event, key, kind, bot, chat, thread, handle, body, state, message_id, created, finished)
			SELECT ?1 + (i - ?1) * 4 + column1, i, hex(randomblob(12)), column2, 42, 1, 0, ?1 + (i - ?1) * 4 + column3,
				CAST(json_object('text', hex(randomblob(column4 / 2))) AS BLOB), 'sent', i, ?1, ?1
			FROM n, (VALUES (0, 'text', 0, 200), (1, 'edit', 0, 400), (2, 'edit', 0, 800), (3, 'text', 3, 1200))`, at.UnixMilli()),
	)
}

// withYear gives a bridge a year of busy days, pruned every 30 days and on the last, unless days is 0.
// It returns the database's size in MB.
func withYear(w *harness.World, days float64) float64 {
	w.Must(os.MkdirAll(w.Path("state"), 0o700))
	db, err := store.Open(w.Path("state"), slog.New(slog.DiscardHandler))
	w.Must(err)
	for ago := 365; ago > 0; ago-- {
		now := time.Now().AddDate(0, 0, -ago)
		w.Must(db.Do(busyDay(now)))
		if days > 0 && ago%30 == 1 {
			before := now.Add(-time.Duration(days*24) * time.Hour)
			for _, prune := range []func(context.Context, time.Time, []int64) (int, error){
				inbox.New(w.T.Context(), inbox.Config{DB: db}).Prune, (&runs.Runs{Config: runs.Config{DB: db}}).Prune,
				(&outbox.Outbox{Config: outbox.Config{DB: db}}).Prune,
			} {
				_, err := prune(w.T.Context(), before, nil)
				w.Must(err)
			}
			w.Must(db.Shrink(w.T.Context()))
		}
	}
	w.Must(db.Close())
	stat, err := os.Stat(w.Path("state/" + store.FileName))
	w.Must(err)
	return float64(stat.Size()) / 1e6
}

func BenchmarkYearOfUse(b *testing.B) {
	for _, days := range []float64{0, 90, 30} {
		report(b, withYear(harness.New(b), days), fmt.Sprintf("MB-keeping-%gd", days))
	}
}

// BenchmarkStartWithAYearStored compares it with an empty database.
func BenchmarkStartWithAYearStored(b *testing.B) {
	empty, full := harness.New(b).Lua(keepAll), harness.New(b).Lua(keepAll)
	withYear(full, 0)
	start := func(w *harness.World) timer {
		return func() time.Duration {
			defer w.Stop()
			began := time.Now()
			w.Start()
			return time.Since(began)
		}
	}
	scale(b, 9, start(empty), start(full))
}

// BenchmarkReplyWhileAYearIsPruned has a bridge with nothing to prune as its baseline.
func BenchmarkReplyWhileAYearIsPruned(b *testing.B) {
	quiet, busy := harness.New(b).Lua(pingScript).Start(), harness.New(b).Lua(pingScript)
	withYear(busy, 0)
	began := time.Now()
	busy.Start()
	var baseline, ours []time.Duration
	for !strings.Contains(busy.Read("logs/bridge.log"), "old data") {
		baseline, ours = append(baseline, pings(b, quiet.TG, 1)()), append(ours, pings(b, busy.TG, 1)())
	}
	reportRow(b, "ms", inMillis(middleOf(baseline)), inMillis(middleOf(ours)))
	report(b, inMillis(slices.Max(baseline)), "baseline-slowest-ms")
	report(b, inMillis(slices.Max(ours)), "slowest-ms")
	report(b, time.Since(began).Seconds(), "pruning-s")
}

// BenchmarkOperating times commands after a year of use and with a full log, and in a new home.
func BenchmarkOperating(b *testing.B) {
	fresh, used := harness.New(b).WithClaude(), harness.New(b).WithClaude()
	withYear(used, 90)
	used.Write("logs/bridge.log", strings.Repeat(strings.Repeat("x", 99)+"\n", 100_000))
	for _, command := range []string{"version", "status", "logs", "doctor", "builds"} {
		b.Run(command, func(b *testing.B) {
			scale(b, 7, wholeProcess(fresh, "", command), wholeProcess(used, "", command))
		})
	}
}

package dashboard_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/quota"
	"bridge/host/store"
	"bridge/tests/fakemodel"
	"bridge/tests/harness"
)

// sampleWeek makes up a week of use, at the keyboard and through the bridge, and the agent's readings of the quota.
func sampleWeek(w *harness.World) {
	w.Must(os.MkdirAll(w.Path("state"), 0o700))
	db, err := store.Open(w.Path("state"), slog.New(slog.DiscardHandler))
	w.Must(err)
	now := time.Now()
	use := func(session, project, model string, at time.Time, tokens int) {
		dir := filepath.Join(w.Model.ConfigDir, "projects", project)
		w.Must(os.MkdirAll(dir, 0o700))
		w.Must(os.WriteFile(filepath.Join(dir, session+".jsonl"), fmt.Appendf(nil, `{"type":"assistant","timestamp":%q,"sessionId":%q,`+
			`"message":{"model":%q,"usage":{"input_tokens":0,"output_tokens":%d,"cache_read_input_tokens":%d}}}`+"\n",
			at.UTC().Format(time.RFC3339Nano), session, model, tokens/100, tokens-tokens/100), 0o600))
	}
	for i, day := range []struct {
		project, route string
		typed, bridged int // in hundreds of thousands
	}{
		{"storefront", "chat", 92, 61}, {"storefront", "build", 214, 98}, {"billing-api", "chat", 288, 44}, {"docs-site", "capture", 121, 26},
		{"storefront", "build", 183, 87}, {"billing-api", "chat", 64, 31}, {"storefront", "chat", 142, 19},
	} {
		at, session := now.Add(-time.Duration(i)*24*time.Hour-time.Second), fmt.Sprint("bridged-", i)
		use(fmt.Sprint("typed-", i), day.project, "claude-opus", at, day.typed*100_000)
		use(session, day.project, "claude-sonnet", at, day.bridged*100_000)
		w.Must(db.Do(store.Exec(`INSERT INTO runs (event, key, route, profile, lane, session, queued, started, finished, cost_usd)
			VALUES (0, '', ?1, '', '', ?2, ?3, ?3, ?3 + 1, ?4)`, day.route, session, at.UnixMilli(), float64(day.bridged)*0.047)))
	}
	meter := quota.Meter{DB: db, Now: func() time.Time { return now.Add(-4 * time.Minute) }}
	meter.Record([]agent.Limit{
		{Window: "five_hour", Utilization: 0.28, ResetsAt: now.Add(130 * time.Minute)},
		{Window: quota.Weekly, Utilization: 0.61, ResetsAt: now.Add(53 * time.Hour)},
	})
	w.Must(db.Close())
}

// The README's picture is this test's busy-desktop-light.png: run it with -screenshots DIR.
func TestABusyPageShowsEverything(t *testing.T) {
	w := world(t).WithClaude()
	sampleWeek(w)
	w.Start()
	w.Model.Script(fakemodel.Text("The payment test times out when the cache is cold."))
	w.TG.WaitAfter(w.TG.Send("Why did last night's deploy fail?"), "times out")
	// SAMPLE
	w.Model.Script(fakemodel.Hang())
	w.TG.Send("Summarise this week's commits")

	b := browse(w)
	b.see("#now", "Summarise this week's commits", "Running")
	b.see("#quota", "28%", "61%", "Reported ", "Resets in 2 d")
	b.see("#week", "147M", "$17.2", "Today", "Through the bridge 36.6M")
	b.see("#breakdown", "storefront", "claude-opus", "capture")
	b.see("#messages", "Why did last night's deploy fail?", "1.13K tokens")
	b.want("[...document.querySelectorAll('.bar i')].filter(bar => bar.offsetHeight > 0).length", "7")
	b.everyLook("busy")
}

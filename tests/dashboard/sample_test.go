package dashboard_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/quota"
	"bridge/host/agent/runs"
	"bridge/host/agent/worktree"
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
	meter := quota.Meter{DB: db, Now: time.Now}
	meter.Record([]agent.Limit{
		{Window: "five_hour", Utilization: 0.28, ResetsAt: now.Add(130 * time.Minute)},
		{Window: quota.Weekly, Utilization: 0.61, ResetsAt: now.Add(53 * time.Hour)},
	}, now.Add(-4*time.Minute))
	sampleBuild(w, db, 1, "billing-api", "Retry failed webhooks with backoff", 26*time.Hour, 3, 2.14)
	sampleBuild(w, db, 2, "storefront", "Add a dark theme to the checkout", 3*time.Hour, 5, 2.87)
	w.Must(db.Close())
}

func sampleBuild(w *harness.World, db *store.DB, id int64, project, task string, age time.Duration, commits int, cost float64) {
	at := time.Now().Add(-age)
	data, err := json.Marshal(builds.Build{
		ID: id, Project: project, Task: task, State: builds.Finished, Queued: at, Started: at, Finished: at,
		Run: &runs.Result{Usage: agent.Usage{CostUSD: cost}}, Work: &worktree.Result{Summary: worktree.Summary{Commits: commits}},
		Worktree: worktree.Worktree{Branch: "bridge/" + strings.ToLower(strings.Join(strings.Fields(task)[:3], "-"))},
		Findings: builds.Findings{Check: &builds.Step{Command: "npm test", Result: "passed"}},
	})
	w.Must(err)
	w.Must(db.Do(store.Exec("INSERT INTO builds (id, key, branch, data, finished) VALUES (?1, ?1, '', ?2, ?3)", id, data, at.UnixMilli())))
}

// With -screenshots DIR, this also makes the README's picture.
func TestABusyPageShowsEverything(t *testing.T) {
	w := world(t).WithClaude()
	sampleWeek(w)
	w.Lua(`bridge.schedule.handler { name = "later", run = function() end }
		bridge.schedule.cron { name = "weekly_review", at = "0 16 * * 5", run = function() end }
		bridge.on("start", function()
			bridge.schedule.timer { handler = "later", after = "3h", data = { text = "Check the staging deploy" } }
		end)`).Start()
	w.Model.Script(fakemodel.Text("The payment test times out when the cache is cold."))
	w.TG.WaitAfter(w.TG.Send("Why did last night's deploy fail?"), "times out")
	w.TG.WaitAfter(w.TG.Send("note: try a queue for the thumbnails"), "")
	w.TG.WaitAfter(w.TG.Send("/usage"), "7 days")
	w.Model.Script(fakemodel.Hang())
	w.TG.Send("Summarise this week's commits")
	w.Model.Wait(2)
	ask := w.Command("ask", "Migrate the orders table now?")
	ask.Env = append(ask.Env, "TELEGRAM_SESSION=billing-api")
	w.Spawn(ask)

	b := browse(w)
	b.see("#now", "Summarise this week's commits", "Running")
	b.see("#quota", "28%", "61%", "Reported ", "Resets in 2 d")
	b.see("#week", "147M", "$17.2", "Today", "Through the bridge 36.6M")
	b.see("#breakdown", "storefront", "claude-opus", "capture")
	b.see("#messages", "Why did last night's deploy fail?", "1.13K tokens")
	b.want("[...document.querySelectorAll('.bar i')].filter(bar => bar.offsetHeight > 0).length", "7")
	b.see("#builds", "Add a dark theme", "5 commits", "$2.87")
	b.see("#sessions", "billing-api", "Needs you", "Migrate the orders table now?")
	b.see("#needs", "(1)", "Migrate the orders table now?")
	b.see("#timers", "Check the staging deploy", "in 2 h 5", "weekly review")
	b.everyLook("busy")
	if *screenshots != "" {
		sideBySide(w, "busy-desktop-light.png", "busy-phone-dark.png")
	}
}

// sideBySide joins two screenshots into dashboard.png, which is as tall as the first.
func sideBySide(w *harness.World, left, right string) {
	read := func(name string) image.Image {
		data, err := os.ReadFile(filepath.Join(*screenshots, name))
		w.Must(err)
		picture, err := png.Decode(bytes.NewReader(data))
		w.Must(err)
		return picture
	}
	a, b := read(left), read(right)
	both := image.NewRGBA(image.Rect(0, 0, a.Bounds().Dx()+b.Bounds().Dx(), a.Bounds().Dy()))
	draw.Draw(both, a.Bounds(), a, image.Point{}, draw.Src)
	draw.Draw(both, b.Bounds().Add(image.Pt(a.Bounds().Dx(), 0)), b, image.Point{}, draw.Src)
	var data bytes.Buffer
	w.Must(png.Encode(&data, both))
	w.Must(os.WriteFile(filepath.Join(*screenshots, "dashboard.png"), data.Bytes(), 0o600))
}

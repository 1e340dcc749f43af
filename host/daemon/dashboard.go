package daemon

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"bridge/host/agent/diff"
	"bridge/host/chat/outbox"
	"bridge/host/chat/questions"
	"bridge/host/chat/receipt"
	"bridge/host/ops/web"
	"bridge/host/remote"
	"bridge/host/schedule"
	"bridge/host/script/loader"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

func (d *Daemon) setUpDashboard() (err error) {
	d.Web, err = web.New(web.Config{
		Addr: d.Config.WebAddr, DB: d.DB, Log: d.Log, Boot: proc.BootID(), Pages: d.pages, Redact: d.Config.Redact,
		Enabled: func() (on bool) { return d.console == nil && d.scripts.Current().Setting("dashboard", &on) && on },
		Data:    map[string]func(*http.Request) (any, error){"/state.json": d.overview, "/usage.json": d.weekOfUsage, "/diff.json": d.buildsDiff},
	})
	d.loops = append(d.loops, d.Web.Run)
	d.reloaded = append(d.reloaded, func(*loader.Generation) { d.Web.Listen() })
	serveUser(d, "dashboard", func(_ context.Context, change web.Change) (web.State, error) {
		return d.Web.Open(change)
	})
	return err
}

// overview is all that the page shows besides usage.
func (d *Daemon) overview(*http.Request) (any, error) {
	now := time.Now()
	messages, messagesErr := receipt.Recent(d.DB, 20)
	faults, faultsErr := d.Web.Faults(now)
	timers, timersErr := d.Schedule.Timers(schedule.Filter{Limit: 5})
	builds, buildsErr := d.Builds.List(6)
	asked, askedErr := d.openQuestions()
	blocked, blockedErr := outbox.Blocked(d.DB, d.Access.Owner())
	status, going := d.status(), []any{}
	for _, run := range status.Runs {
		going = append(going, map[string]any{"run": run, "steps": run.Steps, "todo": run.Todo})
	}
	state := map[string]any{
		"now": now, "status": status, "messages": messages, "errors": faults, "builds": builds, "going": going, "questions": asked,
		"timers": timers, "schedules": d.Schedule.Crons(), "sessions": d.Sessions.List(), "terminals": d.Sessions.Terminals(),
		"outages": d.Runs.Outages(), "blocked": blocked,
	}
	if len(faults) > 0 {
		state["edited"] = lastEdit(d.Config.Lua)
	}
	return state, errors.Join(messagesErr, faultsErr, timersErr, buildsErr, askedErr, blockedErr)
}

type openQuestion struct {
	Event int64     `json:"event"`
	Text  string    `json:"text"`
	Since time.Time `json:"since"`
}

// openQuestions returns what waits for an answer in the chat, oldest first.
func (d *Daemon) openQuestions() (list []openQuestion, err error) {
	for _, key := range d.Questions.Find(func(q questions.Question) bool { return q.IsOpen() && q.Sent != 0 }) {
		q := d.Questions.Get(key)
		text, since, failed := outbox.Text(d.DB, q.Sent)
		if err = errors.Join(err, failed); !since.IsZero() {
			list = append(list, openQuestion{q.Event, text, since})
		}
	}
	slices.SortFunc(list, func(a, b openQuestion) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Text, b.Text)) })
	return list, err
}

// lastEdit tells an error that may have been mended from one in the scripts as they are.
func lastEdit(dir string) (last time.Time) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if info, gone := os.Stat(path); err == nil && gone == nil && (entry.IsDir() || filepath.Ext(path) == ".lua") && info.ModTime().After(last) {
			last = info.ModTime()
		}
		return nil
	})
	return last
}

// weekOfUsage counts the same 168 hours as /usage.
func (d *Daemon) weekOfUsage(r *http.Request) (any, error) {
	return d.Meter.Report(r.Context(), time.Now().Add(-7*24*time.Hour), cmp.Or(d.scripts.Current().Zone, time.Local))
}

// buildsDiff is the change that a build's report told of.
func (d *Daemon) buildsDiff(r *http.Request) (any, error) {
	id, _ := strconv.ParseInt(r.FormValue("build"), 10, 64) // there is no build 0
	b, err := d.Builds.Find(id)
	if b == nil || b.Work == nil || b.Work.Commits == 0 {
		return nil, cmp.Or(err, errors.New("that build has no commit"))
	}
	change := diff.Range{Dir: b.Worktree.GitDir, From: cmp.Or(b.Work.Since, b.Worktree.Base), To: b.Work.Commit}
	computer, shown := files.Computer(change.Dir), new(diff.Shown)
	if computer == "" {
		return change.Show(r.Context())
	} else if err := d.Computers.Call(r.Context(), computer, remote.DiffMethod, "", shown, change); err != nil {
		return nil, err
	}
	return shown, nil
}

// Package core wires together what takes a message from its arrival to its answer. The daemon gives it Telegram and an
// engine, and `bridge lua test` gives the same core a scripted one of each.
package core

import (
	"context"
	"encoding/json"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/agent/snapshot"
	"bridge/host/chat"
	"bridge/host/chat/access"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
	"bridge/host/chat/questions"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/sessions"
	"bridge/host/store"
	"bridge/host/sys/duration"
	"bridge/host/sys/proc"
)

// The events that the core posts by itself.
const (
	RunFinishedEvent = "run_finished"
	RefusedEvent     = "refused"
)

// RunFinished is the data of RunFinishedEvent.
type RunFinished struct {
	runs.Info
	Result runs.Result `json:"result" doc:"How it ended."`
}

// Scripts are what handles events.
type Scripts interface {
	Handle(*inbox.Job) error
	// Listens reports whether an event has a handler.
	Listens(event string) bool
	// Setting decodes a setting into dest, and reports whether it could.
	Setting(name string, dest any) bool
}

// Outside is all that a core is given.
type Outside struct {
	Config        *config.Config
	Dir           string // its state folder
	DB            *store.DB
	Log, Messages *slog.Logger
	Scripts       Scripts

	Telegram telegram.API
	Bot      int64
	Decode   func(gjson.Result, telegram.Identity) (telegram.Update, bool)
	Quiet    time.Duration // see inbox.Config

	Engine   agent.Engines
	Host     runs.Host
	Registry *proc.Registry
	Files    string // for the attachments of runs that are never resumed
	Site     builds.Site
	Measured func(runs.Info, runs.Result)
	Attended bool // its user waits at a terminal, so a run that meets an outage fails and is not held

	Snapshots snapshot.Shelf
	Others    runs.Computers // nil where there can be none
}

// Core holds the running mechanisms, from the inbox to the outbox.
type Core struct {
	Outside
	Access    *access.List
	Inbox     *inbox.Inbox
	Outbox    *outbox.Outbox
	Questions *questions.Board
	Runs      *runs.Runs
	Builds    *builds.Builds
	Sessions  *sessions.Hub

	closers []func()
	deaf    bool // a PAUSE could not reach us now: see Commit
}

// Open opens what was stored. It handles no event before Resume, and none after ctx ends. Close it also after a failure.
func (c *Core) Open(ctx context.Context, outside Outside) (err error) {
	c.Outside = outside
	c.Access = access.New(c.Config, func() (share []string) {
		c.Scripts.Setting("share", &share)
		return share
	})
	c.Inbox = inbox.New(ctx, inbox.Config{
		DB: c.DB, Access: c.Access, Log: c.Log, Messages: c.Messages, Decode: c.Decode, Quiet: c.Quiet, Arrived: c.arrived, Handle: c.handle,
		DropFloods: func(match func(chat.Place, outbox.Cause) bool) int { return c.Outbox.DropFloods(match) },
	})
	if c.Questions, err = questions.Open(c.DB, c.Inbox); err != nil {
		return err
	}
	if c.Outbox, err = outbox.Open(outbox.Config{
		DB: c.DB, API: c.Telegram, Bot: c.Bot, Spool: filepath.Join(c.Dir, "spool"), Redact: c.Config.Redact, Log: c.Log, Messages: c.Messages,
		Refused: c.refused,
	}); err != nil {
		return err
	}
	announce := c.Inbox.Post
	if c.Attended {
		announce = nil
	}
	c.Runs, err = runs.Open(runs.Config{
		Config: c.Config, DB: c.DB, Log: c.Log, Engine: c.Engine, Questions: c.Questions, Registry: c.Registry, Host: c.Host,
		Scratch: filepath.Join(c.Dir, "agents"), Files: c.Files, Limits: c.limits, Measured: c.Measured, Finished: c.runFinished, Post: announce,
		Snapshots: c.Snapshots, Computers: c.Others, Prices: c.prices,
	})
	if c.closers = []func(){c.Runs.Close, func() { c.Outbox.Close(5 * time.Second) }}; err != nil {
		return err
	}
	if c.Sessions, err = sessions.Open(sessions.Config{
		DB: c.DB, Inbox: c.Inbox, Outbox: c.Outbox, Questions: c.Questions, Runs: c.Runs, TakenFor: c.takenFor,
		Tray: sessions.Tray{StateDir: c.Dir},
	}); err != nil {
		return err
	}
	c.Builds = builds.New(builds.Config{
		Paths: c.Config.Paths, DB: c.DB, Inbox: c.Inbox, Runs: c.Runs, Questions: c.Questions, Site: c.Site,
	})
	c.closers = slices.Insert(c.closers, 0, c.Builds.Close)
	return nil
}

// Resume goes on with what an earlier process left unfinished. Running builds come first, as they count against the limits.
func (c *Core) Resume() error { return c.Inbox.Resume(c.Builds.Resume) }

// Close interrupts all work, and leaves it for the next start.
func (c *Core) Close() {
	if c.Inbox != nil {
		c.Inbox.Close()
	}
	for _, closer := range c.closers {
		closer()
	}
}

// Post hands an event to the scripts, if any of them listens.
func (c *Core) Post(event inbox.Event) {
	if c.Scripts.Listens(event.Name) {
		c.Inbox.Post(event)
	}
}

func (c *Core) handle(job *inbox.Job) error {
	// An event that asks the scripts to decide something names that question as its id.
	defer c.Questions.Handled(job, gjson.GetBytes(job.Data, "id").Str)
	if job.Press != nil {
		job.AfterFlush(func() { c.Outbox.Acknowledge(job.ID) })
	}
	return c.Scripts.Handle(job)
}

func (c *Core) limits() (at runs.AtOnce) {
	c.Scripts.Setting("agent_limit", &at.Agents)
	c.Scripts.Setting("build_limit", &at.Builds)
	return runs.AtOnce{Agents: max(at.Agents, 1), Builds: max(at.Builds, 1)}
}

func (c *Core) prices() (prices map[string]runs.Price) {
	c.Scripts.Setting("prices", &prices)
	return prices
}

func (c *Core) takenFor() time.Duration {
	var minutes json.RawMessage
	c.Scripts.Setting("keyboard_minutes", &minutes)
	return duration.OfSetting(minutes, time.Minute)
}

func (c *Core) refused(r outbox.Refusal) {
	if r.Tell {
		c.Post(inbox.Event{Name: RefusedEvent, Place: r.Place, Data: r})
	}
	for _, key := range c.Questions.Find(func(q questions.Question) bool { return q.Sent == r.ID }) {
		c.Questions.Close(key, questions.Refused) // nobody can answer a question that never arrived
	}
}

func (c *Core) runFinished(run runs.Info, result runs.Result) {
	c.Log.Info("run finished", "event", run.Event, "route", run.Route, "code", result.Code, "seconds", result.Seconds)
	// A handler of this event that starts a run must not wake itself for ever.
	if run.Route != RunFinishedEvent {
		c.Post(inbox.Event{Name: RunFinishedEvent, From: run.From, Place: run.Place, Data: RunFinished{Info: run, Result: result}})
	}
}

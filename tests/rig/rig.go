// Package rig runs the real core in a synctest bubble, with Go functions for its scripts and an agent that the test
// moves by hand. Time passes only when the test sleeps, and then at once.
package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/daemon/core"
	"bridge/host/store"
	"bridge/tests/must"
)

// The users whom the bot obeys, each with a private chat.
const Owner, Guest = 1, 2

// Rig is a core and its outside world. Each method that acts returns once everything has come to rest.
type Rig struct {
	*core.Core
	// Life ends when this core stops.
	Life  context.Context
	Agent Agent

	t          *testing.T
	db         *store.DB
	cfg        *config.Config
	handle     func(*Rig, *inbox.Job) error
	stop       context.CancelFunc
	loops      sync.WaitGroup
	agentLimit atomic.Int64
	ids        atomic.Int64 // Telegram's, for messages and updates

	mu          sync.Mutex
	sent, notes []string
}

// Play runs a test on an empty core, whose events go to handle.
func Play(t *testing.T, handle func(*Rig, *inbox.Job) error, test func(*Rig)) {
	cfg := &config.Config{Paths: config.PathsIn(t.TempDir()), OwnerID: Owner, ChatID: Owner, Allowed: []int64{Guest}}
	must.Do(os.MkdirAll(cfg.State, 0o700))
	db := must.Get(store.OpenScratch(cfg.State, slog.New(slog.DiscardHandler)))
	defer func() { must.Do(db.Close()) }()
	synctest.Test(t, func(t *testing.T) {
		defer must.Get(db.Afresh())()
		r := &Rig{t: t, db: db.DB, cfg: cfg, handle: handle}
		r.agentLimit.Store(8)
		r.Start()
		defer r.Stop()
		test(r)
	})
}

// Open opens a core on what is stored, which handles nothing before Resume.
func (r *Rig) Open() {
	quiet := slog.New(slog.DiscardHandler)
	r.Core = &core.Core{}
	r.Life, r.stop = context.WithCancel(context.Background())
	must.Do(r.Core.Open(r.Life, core.Outside{
		Config: r.cfg, Dir: r.cfg.State, DB: r.db, Log: quiet, Messages: quiet, Scripts: outside{r},
		Telegram: outside{r}, Bot: 9, Decode: telegram.Decode, Quiet: inbox.Quiet,
		Engine: agent.Engines{Engine: &r.Agent}, Host: runs.Bare(), Files: r.cfg.Media, Measured: func(runs.Info, runs.Result) {},
	}))
}

// Start opens a core and resumes its work.
func (r *Rig) Start() {
	r.Open()
	must.Do(r.Resume())
	r.loops.Go(func() { r.Questions.Run(r.Life) })
	r.loops.Go(func() { r.Sessions.Run(r.Life) })
	r.Settle()
}

// Stop ends the core as a daemon that is told to stop does.
func (r *Rig) Stop() {
	r.stop()
	r.Close()
	r.loops.Wait()
	r.Settle()
}

// Restart is Stop and Start.
func (r *Rig) Restart() {
	r.Stop()
	r.Start()
}

// Crash starts a new core on only what is committed at this moment.
func (r *Rig) Crash() {
	var save, restore []store.Write
	for _, table := range must.Get(store.Column[string](r.db, "SELECT name FROM sqlite_schema WHERE type = 'table'")) {
		save = append(save, store.Exec(fmt.Sprintf("CREATE TEMP TABLE old_%s AS SELECT * FROM %[1]s", table)))
		restore = append(restore, store.Exec(fmt.Sprintf("DELETE FROM %s; INSERT INTO %[1]s SELECT * FROM old_%[1]s; DROP TABLE old_%[1]s", table)))
	}
	must.Do(r.db.Do(store.All(save...)))
	r.Stop()
	must.Do(r.db.Do(store.All(restore...)))
	r.Start()
}

// Settle lets everything happen that takes no noticeable time.
func (r *Rig) Settle() { r.Sleep(100 * time.Millisecond) }

// Sleep lets time pass.
func (r *Rig) Sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// SetLimit changes agent_limit, as a reload does.
func (r *Rig) SetLimit(agents int64) {
	r.agentLimit.Store(agents)
	r.Runs.Schedule()
	r.Settle()
}

// Fields are parts of a Telegram message.
type Fields = map[string]any

// Send delivers the owner's text, and returns Telegram's id for it.
func (r *Rig) Send(text string) int64 { return r.SendAs(Owner, text, nil) }

// SendAs delivers a user's text, with more fields.
func (r *Rig) SendAs(user int64, text string, more Fields) int64 {
	id := r.ids.Add(1)
	r.Deliver(r.Update("message", user, id, text, more))
	return id
}

// Edit changes the text of one of the owner's messages.
func (r *Rig) Edit(id int64, text string) {
	r.Deliver(r.Update("edited_message", Owner, id, text, nil))
}

// Update makes an update of a kind.
func (r *Rig) Update(kind string, user, id int64, text string, more Fields) gjson.Result {
	message := Fields{"message_id": id, "date": time.Now().Unix(), "from": Fields{"id": user}, "chat": Fields{"id": user}, "text": text}
	if text[0] == '/' {
		message["entities"] = []Fields{{"type": "bot_command", "offset": 0, "length": len(text)}}
	}
	for key, value := range more {
		message[key] = value
	}
	return gjson.ParseBytes(store.Encode(Fields{"update_id": r.ids.Add(1), kind: message}))
}

// Deliver commits what one poll brought.
func (r *Rig) Deliver(batch ...gjson.Result) {
	must.Do(r.Commit(telegram.Identity{ID: 9}, batch))
	r.Settle()
}

// Say sends a text to the job's chat, and returns its id in the outbox.
func (r *Rig) Say(job *inbox.Job, parts ...any) int64 {
	return must.Get(r.Outbox.Send(job, outbox.Message{Place: job.Place, Text: fmt.Sprint(parts...), Plain: true}))
}

// Note records that something happened, whether or not it is committed.
func (r *Rig) Note(parts ...any) { r.add(&r.notes, fmt.Sprint(parts...)) }

// Sent checks what has reached Telegram since the last check.
func (r *Rig) Sent(want ...string) {
	r.t.Helper()
	r.Equal("sent", r.drain(&r.sent), want)
}

// Noted checks what has been noted since the last check.
func (r *Rig) Noted(want ...string) {
	r.t.Helper()
	r.Equal("noted", r.drain(&r.notes), want)
}

// Equal ends the test unless two values are the same.
func (r *Rig) Equal(what string, got, want any) {
	r.t.Helper()
	if !reflect.DeepEqual(got, want) {
		r.t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

// Rows counts the rows of a table, which a condition may follow.
func (r *Rig) Rows(table string) (count int) {
	must.Get(r.db.Get("SELECT count(*) FROM "+table, nil, &count))
	return count
}

func (r *Rig) add(list *[]string, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, text)
}

func (r *Rig) drain(list *[]string) (all []string) {
	r.Settle()
	r.mu.Lock()
	defer r.mu.Unlock()
	all, *list = *list, nil
	return all
}

// outside is the core's scripts and its Telegram.
type outside struct{ r *Rig }

func (o outside) Handle(job *inbox.Job) error { return o.r.handle(o.r, job) }

func (outside) Listens(string) bool { return false }

func (o outside) Setting(name string, dest any) bool {
	switch name {
	case "agent_limit":
		*dest.(*int) = int(o.r.agentLimit.Load())
	case "keyboard_minutes":
		*dest.(*json.RawMessage) = []byte("30")
	}
	return true
}

func (o outside) Call(_ context.Context, method string, params telegram.Params) (gjson.Result, error) {
	if method == "sendMessage" {
		if params["text"] == Refused {
			return gjson.Result{}, &telegram.Error{Status: 400, Description: "Bad Request: not this one"}
		}
		o.r.add(&o.r.sent, params["text"].(string))
	}
	return gjson.Parse(fmt.Sprintf(`{"message_id":%d}`, o.r.ids.Add(1))), nil
}

// Refused is a text that Telegram never takes.
const Refused = "refused by Telegram"

package api

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"bridge/host/access"
	"bridge/host/chat"
	"bridge/host/config"
	"bridge/host/inbox"
	"bridge/host/outbox"
	"bridge/host/runs"
	"bridge/host/script"
	"bridge/host/store"
)

// Services are the running mechanisms that scripts act through.
type Services struct {
	DB        *store.DB
	Access    *access.List
	Inbox     *inbox.Inbox
	Outbox    *outbox.Outbox
	Runs      *runs.Runs
	Status    func() Status
	Pause     func(inbox.Stop) (interrupted int, err error)
	Questions Questions

	sessionServices
	unattendedServices
	captureServices
	scheduleServices
	presenceServices
	buildServices
	usageServices
}

// Env is the world of one Lua state. Pure functions use only Config, Log, Now and Location.
type Env struct {
	Config   *config.Config
	Log      *slog.Logger
	Now      func() time.Time
	Location *time.Location // nil means the computer's zone

	*Services
	Job *inbox.Job

	scope      context.Context // while set, it also ends the script's waits
	stopTyping func()
	progress   *outbox.Progress
	asked      map[int64]*question
}

func env(c *script.Call) *Env { return c.Host.(*Env) }

// Zone is the owner's time zone.
func (e *Env) Zone() *time.Location {
	if e.Location == nil {
		return time.Local
	}
	return e.Location
}

// place resolves a script's choice of chat and topic, each 0 for where the event came from. The chat must be allowed.
func (e *Env) place(id, thread int64) (chat.Place, error) {
	place := e.Job.Place
	if id != 0 {
		place = chat.Place{Chat: id}
	}
	place.Thread = cmp.Or(thread, place.Thread)
	if !e.Access.Has(place.Chat) {
		return place, script.Fail("not_allowed", "chat %d is not on the access list", place.Chat)
	}
	return place, nil
}

// callWithin calls a script's function, whose questions are withdrawn when ctx ends.
func (e *Env) callWithin(ctx context.Context, f script.Callback, result any, args ...any) error {
	defer e.Job.Shelter()()
	outer := e.scope
	defer func() { e.scope = outer }()
	e.scope = ctx
	return f.Call(result, args...)
}

// Close ends what the script left showing or open.
func (e *Env) Close() {
	e.setTyping(false)
	e.endProgress()
	for id := range e.asked {
		e.Questions.close(id)
	}
}

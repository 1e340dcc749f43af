package api

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"time"

	"bridge/host/agent/quota"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
	"bridge/host/config"
	"bridge/host/content/capture"
	"bridge/host/content/directives"
	"bridge/host/content/search"
	"bridge/host/daemon/core"
	"bridge/host/ops/web"
	"bridge/host/remote"
	"bridge/host/schedule"
	"bridge/host/script"
	"bridge/host/sys/fault"
	"bridge/host/sys/presence"
	"bridge/host/sys/supervise"
)

// Services are the running mechanisms that scripts act through.
type Services struct {
	core.Core
	Status     func() Status
	Directives directives.Book
	Capture    *capture.Service
	Search     *search.Index
	Download   func(ctx context.Context, file chat.Attachment, dir string) (string, error) // download.Downloader.Save
	Schedule   *schedule.Scheduler
	Meter      *quota.Meter
	Web        *web.Server
	Presence   *presence.Tracker
	Helpers    *supervise.Supervisor
	Computers  *remote.Hub
}

// Env is what the host functions of one Lua state work with. Pure functions use only Config, Log, Now and Location.
type Env struct {
	Config   *config.Config
	Log      *slog.Logger
	Now      func() time.Time
	Location *time.Location // nil means the computer's zone

	*Services
	Job *inbox.Job
	// Open, if set, opens a file to send in place of the disk.
	Open func(path string) (io.ReadCloser, error)

	scope      context.Context // set during a callback: its end withdraws the questions that the callback put
	stopTyping func()
	progress   *outbox.Progress
	asked      map[int64]*awaited
}

// Offline returns an Env for loading scripts without a daemon. It serves only pure functions, and logs nothing.
func Offline(cfg *config.Config) Env {
	return Env{Config: cfg, Log: slog.New(slog.DiscardHandler), Now: time.Now}
}

// Zone is the owner's time zone.
func (e *Env) Zone() *time.Location { return cmp.Or(e.Location, time.Local) }

// place resolves a script's choice of chat and topic, each 0 for where the event came from. The chat must be allowed.
func (e *Env) place(id, thread int64) (chat.Place, error) {
	place := e.Job.Place
	if id != 0 {
		place = chat.Place{Chat: id}
	}
	place.Thread = cmp.Or(thread, place.Thread)
	if !e.Access.Has(place.Chat) {
		return place, fault.New("not_allowed", "chat %d is not on the access list", place.Chat)
	}
	return place, nil
}

// callWithin calls a script's function, whose questions are withdrawn when ctx ends.
func (e *Env) callWithin(ctx context.Context, f script.Callback, result any, args ...any) error {
	defer e.Job.Expose()()
	outer := e.scope
	defer func() { e.scope = outer }()
	e.scope = ctx
	return f.Call(result, args...)
}

// Close removes the typing sign and the progress message that the script left showing.
func (e *Env) Close() {
	e.setTyping(false)
	e.endProgress()
}

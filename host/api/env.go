package api

import (
	"context"
	"log/slog"
	"time"

	"bridge/host/access"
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
	Pause     func(seq int64) (interrupted int, err error)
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

// Close ends what the script left showing or open.
func (e *Env) Close() {
	e.setTyping(false)
	e.endProgress()
	for id := range e.asked {
		e.Questions.close(id)
	}
}

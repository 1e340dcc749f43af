package daemon

import (
	"context"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/chat/inbox"
	"bridge/host/config"
	"bridge/host/ops/web"
	"bridge/host/script/api"
	"bridge/host/script/loader"
	"bridge/host/sys/presence"
	"bridge/host/sys/supervise"
)

// PhoneAccess is what a phone needs to declare presence.
type PhoneAccess struct {
	web.State
	Key string `json:"key"`
}

// Presence returns the tracker, for which a prompt typed in one of the engine's terminals counts as input.
// So does the latest input on other computers, which the elsewhere functions give.
func Presence(cfg *config.Config, engine agent.Engine, elsewhere ...func() time.Time) *presence.Tracker {
	return presence.New(presence.Options{StateDir: cfg.State, ActivityFile: cfg.Get(presence.ActivityVar), Typed: func() (last time.Time) {
		for _, typed := range elsewhere {
			last = typed()
		}
		for _, t := range engine.Terminals() {
			if t.Prompted.After(last) {
				last = t.Prompted
			}
		}
		return last
	}})
}

func (d *Daemon) setUpPresence() {
	d.Presence = Presence(d.Config, d.Engine, d.Computers.Typed)
	phone := &presence.Phone{DB: d.DB, Tracker: d.Presence}
	d.pages[presence.Path] = phone
	serveUser(d, "presence.phone", func(_ context.Context, renew bool) (PhoneAccess, error) {
		key, err := phone.Key(renew)
		return PhoneAccess{State: d.Web.Listen(), Key: key}, err
	})
	d.setUpHelpers()
}

func (d *Daemon) setUpHelpers() {
	cfg := d.Config
	d.Helpers = supervise.New(supervise.Options{
		StateDir: cfg.State, LogDir: cfg.Logs, Env: cfg.ChildEnv(), Registry: d.Registry, Logger: d.Log,
		OnFailing: func(status supervise.Status) {
			d.Post(inbox.Event{Name: api.HelperFailingEvent, From: inbox.Owner, Data: status})
		},
	})
	d.onClose(d.Helpers.Close)
	if d.console != nil {
		return
	}
	follow(d, "helpers", func(helpers []supervise.Helper, _ *loader.Generation) error { return d.KeepHelpers(cfg, helpers) })
	d.needed = append(d.needed, func() bool {
		return slices.ContainsFunc(d.Helpers.List(), func(h supervise.Status) bool { return h.State != supervise.Off })
	})
}

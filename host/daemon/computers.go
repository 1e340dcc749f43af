package daemon

import (
	"context"
	"errors"
	"io"

	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/chat/console"
	"bridge/host/content/capture"
	"bridge/host/control"
	"bridge/host/daemon/core"
	"bridge/host/remote"
	"bridge/host/remote/link"
	"bridge/host/remote/member"
	"bridge/host/sessions"
)

// The control methods of `bridge computer`, and the one that passes on a change of the pause file.
const (
	AddComputerMethod    = "computer.add"
	ListComputersMethod  = "computer.list"
	RemoveComputerMethod = "computer.remove"
	PauseChangedMethod   = "pause.changed"
)

// guestCall is one of our calls, from a run on another computer. receive decodes its arguments.
type guestCall func(ctx context.Context, run *runs.Active, receive func(any) error) (any, error)

// ErrOnHub refuses what a person can do only on the hub.
var ErrOnHub = control.Errorf(control.Usage, "this computer serves a hub, so do that there")

// forMember gives a computer that serves a hub a console that nobody reads in place of Telegram. That also keeps it
// from running schedules, helpers or a dashboard.
func forMember(options Options) Options {
	if cfg := *options.Config; cfg.Joined {
		cfg.OwnerID, cfg.ChatID, cfg.Allowed = console.User, console.User, nil
		options.Config, options.Console = &cfg, console.New(io.Discard, false)
	}
	return options
}

// openComputers lets the core's runs and builds be on other computers.
func (d *Daemon) openComputers(outside *core.Outside) (err error) {
	d.Computers, err = remote.Open(remote.Config{Settings: outside.Config, DB: outside.DB, Log: outside.Log, Registry: outside.Registry, Life: d.ctx})
	outside.Others, outside.Site = d.Computers, remote.Builds{Site: outside.Site, Hub: d.Computers}
	d.Meter.Elsewhere = d.Computers.Count
	return err
}

func (d *Daemon) setUpComputers() error {
	hub := d.Computers
	unfinished, err := d.Inbox.Needs()
	if err != nil {
		return err
	}
	hub.Ready(remote.Services{
		Runs: d.Runs, Sessions: d.Sessions, Prompt: d.prompt,
		Serve: func(ctx context.Context, run *runs.Active, call string, receive func(any) error) (any, error) {
			if d.calls[call] == nil || call == sessions.NotifyMethod { // a notice comes with its computer's name
				return nil, errors.New("the hub has no such call")
			}
			return d.calls[call](ctx, run, receive)
		},
	}, unfinished)
	d.loops = append(d.loops, hub.Run)
	d.needed = append(d.needed, func() bool { return len(hub.List()) > 0 })
	serveUser(d, ListComputersMethod, func(context.Context, none) ([]remote.Computer, error) { return hub.List(), nil })
	serveUser(d, RemoveComputerMethod, func(ctx context.Context, name string) (none, error) { return none{}, hub.Remove(ctx, name) })
	serveUser(d, AddComputerMethod, func(ctx context.Context, at remote.Address) (remote.Computer, error) {
		if d.member != nil {
			return remote.Computer{}, ErrOnHub
		}
		return hub.Add(ctx, at)
	})
	serveUser(d, PauseChangedMethod, func(context.Context, none) (none, error) {
		hub.TellPaused()
		return none{}, nil
	})
	if d.Config.Joined {
		d.setUpMember()
	}
	return nil
}

// setUpMember has this computer serve a hub, to which its sessions then speak.
func (d *Daemon) setUpMember() {
	m := member.New(member.Config{
		Life: d.ctx, Version: d.version, Sessions: d.Sessions, Meter: d.Meter, Presence: d.Presence, Function: d.RunForHub,
		Builds: builds.Processes{Config: d.Config, Dir: d.lock.Dir, Closing: d.ctx},
	})
	d.member, d.needed = m, append(d.needed, m.Needed)
	d.onClose(m.Close)
	serveUser(d, member.DoorMethod, m.Door)
	serve(d, sessions.NotifyMethod, m.Notify)
	serveUser(d, sessions.WaitMethod, m.Wait)
	serveUser(d, sessions.TakenMethod, m.Taken)
	m.Resume()
}

// callHub has the hub serve a run's call, once this computer's own rules have let its files and its link through.
func callHub[R any](ctx context.Context, d *Daemon, run *runs.Active, call string, args any) (none R, err error) {
	var address string
	if request, ok := args.(*capture.LinkRequest); ok {
		address = request.URL
	}
	result := new(R)
	if err = d.Capture.Screen(ctx, run, link.Files(args), address); err == nil {
		err = d.member.Call(ctx, run, call, args, result)
	}
	if err != nil {
		return none, err
	}
	return *result, nil
}

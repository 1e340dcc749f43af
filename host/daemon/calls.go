package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/access"
	"bridge/host/chat/inbox"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/content/capture"
	"bridge/host/content/directives"
	"bridge/host/content/download"
	"bridge/host/control"
	"bridge/host/script/api"
	"bridge/host/sessions"
	"bridge/host/store"
	"bridge/host/sys/fault"
)

type none = struct{}

// setUpCalls adds the control methods of the core commands.
func (d *Daemon) setUpCalls() {
	serveUser(d, "status", func(context.Context, none) (api.Status, error) {
		return d.status(), nil
	})
	serveUser(d, builds.StopMethod, func(_ context.Context, id int64) (none, error) { return none{}, d.Builds.End(id, agent.CodeStopped) })
	d.Directives = directives.Book{Path: d.Config.Directives, StateDir: d.Config.State}
	serve(d, "directives", func(ctx context.Context, _ *runs.Active, request directives.Request) ([]directives.Entry, error) {
		return d.Directives.Serve(ctx, request)
	})
}

// needs says what the owner must have shared before another user's run may make a call.
var needs = map[string]string{"note": access.Notes, "directives": access.Directives}

// serve adds one of our calls, as a control method and as a tool. It gets the run that calls, or nil for the user at the
// computer. Whether a run has a call is decided here and nowhere else.
func serve[A, R any](d *Daemon, call string, method func(context.Context, *runs.Active, A) (R, error)) {
	d.schemas[call] = reflect.TypeFor[A]()
	forRun := func(ctx context.Context, run *runs.Active, args A) (result R, err error) {
		switch {
		case run == nil:
			return result, errNoRun
		case d.member != nil && call != sessions.NotifyMethod:
			return callHub[R](ctx, d, run, call, &args)
		case needs[call] != "" && !run.Job.May(needs[call]):
			return result, control.Errorf(control.Usage, "the owner has not shared their %s with this user", needs[call])
		case !slices.Contains(run.Allowed.Calls, call) && !run.Allowed.Asks:
			return result, control.Errorf(control.Usage, "this run cannot use `bridge %s`", call)
		case !slices.Contains(run.Allowed.Calls, call) && run.Sandboxed: // elsewhere the owner has seen the command
			request := agent.Request{Kind: "tool", Action: agent.Tool, Tool: "bridge", Subject: call, Detail: string(store.Encode(args))}
			if err := run.Ask(ctx, request); err != nil {
				return result, err
			}
		}
		return method(ctx, run, args)
	}
	d.calls[call] = func(ctx context.Context, run *runs.Active, receive func(any) error) (any, error) {
		var args A
		if err := receive(&args); err != nil {
			return nil, err
		}
		return forRun(ctx, run, args)
	}
	control.Handle(d.control, call, control.UserOrRun, func(ctx context.Context, caller control.Caller, args A) (result R, err error) {
		if caller.RunKey != "" {
			return forRun(ctx, d.Runs.ByKey(caller.RunKey), args)
		}
		return method(ctx, nil, args)
	})
}

// schemaOf describes the fields of a call's arguments that have the tag `tool`. A tag that names a profile is only for that.
func schemaOf(args reflect.Type, profile string) json.RawMessage {
	if args == nil {
		return nil
	}
	properties := map[string]any{}
	for _, field := range reflect.VisibleFields(args) {
		if only, ok := field.Tag.Lookup("tool"); ok && (only == "" || only == profile) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			properties[name] = json.RawMessage(map[reflect.Kind]string{
				reflect.String: `{"type":"string"}`, reflect.Bool: `{"type":"boolean"}`, reflect.Slice: `{"type":"array","items":{"type":"string"}}`,
			}[field.Type.Kind()])
		}
	}
	return store.Encode(map[string]any{"type": "object", "properties": properties})
}

// serveUser adds a control method that no run may call.
func serveUser[A, R any](d *Daemon, name string, method func(context.Context, A) (R, error)) {
	control.Handle(d.control, name, control.UserOnly, func(ctx context.Context, _ control.Caller, args A) (R, error) { return method(ctx, args) })
}

var errNoRun = control.Errorf(control.Usage, "this works only inside a run that the bridge started")

// downloads is the folder for files that this daemon needs only while it runs.
func (d *Daemon) downloads(cfg *config.Config) string {
	if d.console != nil {
		return filepath.Join(cfg.Media, "console")
	}
	return filepath.Join(cfg.Media, "daemon")
}

func (d *Daemon) setUpCapture() {
	d.Download = download.Downloader{Open: d.openFile, Redact: d.Config.Redact, OwnServer: d.Config.APIURL != config.HostedAPI}.Save
	d.Capture = &capture.Service{
		Config: d.Config, State: d.dir(capture.StateFolder), Temp: d.Files, DB: d.DB, Engine: d.Engine, Download: d.Download,
		Settings: func() capture.Settings {
			g := d.scripts.Current()
			return capture.Settings{Values: g.Settings, Zone: g.Zone}
		},
	}
	d.pruners = append(d.pruners, func(before time.Time) error { return d.Capture.Prune(d.ctx, before) })
	d.loops = append(d.loops, d.Capture.Resume)
	serve(d, "poll", d.poll)
	serve(d, "note", d.Capture.Note)
	serve(d, "media", d.Capture.Link)
	serve(d, "send", d.sendParcel)
}

// poll gives a run its own messages, and no others.
func (d *Daemon) poll(_ context.Context, run *runs.Active, _ none) ([]capture.Polled, error) {
	if run == nil {
		return nil, errNoRun
	} else if run.Allowed.Files {
		return d.Capture.Shared(run), nil
	}
	failed := func(file chat.Attachment, err error) {
		d.Post(inbox.Event{
			Name: api.DownloadFailedEvent, From: run.From, Place: run.Place, Key: fmt.Sprint("download:", run.Job.Seq, ":", file.FileID),
			Data: api.DownloadFailed{File: file, Code: fault.Code(err), Error: err.Error()},
		})
	}
	polled := []capture.Polled{}
	for _, one := range run.Joined() {
		polled = append(polled, d.Capture.Poll(one, failed)...)
	}
	for _, said := range run.Earlier {
		polled = append(polled, capture.Polled{Content: said})
	}
	filed, err := d.Capture.PollFiled(run)
	return append(polled, filed...), err
}

// sendParcel sends to the run's own chat, which is the only one that it can reach.
func (d *Daemon) sendParcel(ctx context.Context, run *runs.Active, req capture.SendRequest) (none, error) {
	if run == nil {
		return none{}, errNoRun
	}
	parcel, err := d.Capture.Pack(ctx, run, req)
	if err != nil {
		return none{}, err
	}
	event := inbox.Event{Name: api.ParcelEvent, From: run.From, Place: run.Place, Data: parcel}
	if req.ID != "" {
		event.Key = req.Key()
	}
	handled, err := d.Inbox.Deliver(ctx, event)
	if handled.Error != "" && event.Key != "" { // a restart has taken the first copy of its file
		event.Key += " again"
		_, err = d.Inbox.Deliver(ctx, event)
	}
	return none{}, err
}

func (d *Daemon) openFile(ctx context.Context, id string) (io.ReadCloser, error) {
	if client, ok := d.Telegram.(*telegram.Client); ok {
		return client.Open(ctx, id)
	}
	return nil, &telegram.Error{Status: http.StatusNotFound, Description: "the console has no files"}
}

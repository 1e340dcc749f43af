// Package luatest runs scripts in a made-up world, for `bridge lua test` and `bridge lua replay`.
//
// One Lua state holds the tests, the doubles and the scheduler of stdlib/testing. Each event runs in a fresh state, as
// in the daemon, and its host calls are answered by those doubles.
package luatest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/host/api"
	"bridge/host/chat"
	"bridge/host/config"
	"bridge/host/inbox"
	"bridge/host/policy"
	"bridge/host/script"
	"bridge/host/script/lua51"
	"bridge/stdlib"
)

const (
	prefix       = "stdlib.testing."
	doublePrefix = prefix + "doubles."
	maxPrinted   = 64 << 10
)

// Compile compiles the shipped scripts with the test framework. cover may be nil.
func Compile(cover *lua51.Coverage) (*script.Set, error) {
	shipped, err := policy.Shipped(cover)
	if err != nil {
		return nil, err
	}
	return shipped.With([]script.Source{{Prefix: "stdlib.", Label: "stdlib", FS: stdlib.Testing}}, nil)
}

// Load lays the user's scripts, which may be nil, over what Compile returned.
func Load(ctx context.Context, base *script.Set, user fs.FS, cover *lua51.Coverage) (*policy.Generation, error) {
	return policy.Load(ctx, base, user, *new(World).env(), cover)
}

// World is the Lua state that stands in for everything outside the scripts.
type World struct {
	*script.State
	DefaultZone *time.Location // where the setting timezone names none; UTC at first

	ctx     context.Context
	scripts *policy.Generation
	host    *api.Env
	now     time.Time
	steps   int64 // the budget of a handler; zero is the daemon's
	serve   script.Callback
	setups  []script.Callback
	fibers  fibers
	printed strings.Builder
}

// NewWorld loads the scripts in a state that can also require the further modules of set. The caller closes it.
func NewWorld(ctx context.Context, scripts *policy.Generation, set *script.Set) (*World, error) {
	w := &World{ctx: ctx, scripts: scripts, DefaultZone: time.UTC}
	w.host = w.env()
	options := w.options()
	options.API = script.NewAPI(append([]script.Module{w.module()}, api.API().Modules()...)...)
	w.State = set.NewState(ctx, options)
	w.fibers.state = w.State
	var doubles []string
	for _, module := range set.Modules() {
		if strings.HasPrefix(module, doublePrefix) {
			doubles = append(doubles, module)
		}
	}
	err := w.Load(policy.BootModule, "load", scripts.Plan)
	if err == nil {
		err = w.Call(prefix+"world", "open", &w.serve, doubles)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close ends the handlers that still wait, and frees the state.
func (w *World) Close() {
	w.fibers.endAll()
	w.State.Close()
}

func (w *World) env() *api.Env {
	withoutTime := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}
	return &api.Env{
		Config:   &config.Config{},
		Log:      slog.New(slog.NewTextHandler(printer{w}, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: withoutTime})),
		Now:      func() time.Time { return w.now.In(w.zone()) },
		Location: time.UTC,
	}
}

func (w *World) zone() *time.Location {
	if w.host == nil {
		return time.UTC
	}
	return w.host.Location
}

// printer keeps what scripts print and log, to show beside a failure.
type printer struct{ *World }

func (p printer) Write(line []byte) (int, error) {
	p.printed.Write(line[:min(len(line), maxPrinted-p.printed.Len())])
	return len(line), nil
}

func (w *World) options() script.Options {
	return script.Options{
		API: api.API(), Host: w.host, Now: w.host.Now, Double: w.double,
		Print: func(line string) { _, _ = fmt.Fprintln(printer{w}, line) },
	}
}

func (w *World) double(_ *script.Call, name string, args []any) (any, error) {
	results, err := w.serve.Results(append([]any{name}, args...)...)
	results = append(results, nil, nil, nil)
	message, failed := results[1].(string)
	switch code, _ := results[2].(string); {
	case err != nil || results[0] != nil || !failed:
		return results[0], err
	case code == "misuse":
		return nil, script.Misuse("%s", message)
	case code == "":
		return nil, errors.New(message)
	default:
		return nil, script.Fail(code, "%s", message)
	}
}

// start makes a state as the daemon does, and then applies what the test has changed.
func (w *World) start(plan policy.Plan, changes any) (*script.State, error) {
	options := w.options()
	options.Steps = w.steps
	state := w.scripts.Set.NewState(w.ctx, options)
	err := state.Load(policy.BootModule, "load", plan)
	setups := make([]script.Callback, len(w.setups))
	for i := 0; err == nil && i < len(setups); i++ {
		setups[i], err = state.Adopt(w.setups[i])
	}
	if err == nil {
		err = state.Load(prefix+"changes", "apply", changes, setups)
	}
	return state, err
}

var eventTypes = sync.OnceValue(func() map[string]reflect.Type {
	types := map[string]reflect.Type{inbox.MessageEvent: reflect.TypeFor[chat.Message]()}
	for _, event := range api.Events() {
		types[event.Name] = event.Type
	}
	return types
})

type dispatchArgs struct {
	Name    string     `json:"name"`
	Data    any        `json:"data,omitempty"`
	Place   chat.Place `json:"place"`
	Changes any        `json:"changes"`
}

// dispatch handles an event, and returns the error that the handler ended with, if any.
func (w *World) dispatch(_ *script.Call, a dispatchArgs) (*string, error) {
	shape := eventTypes()[a.Name]
	if shape == nil {
		return nil, script.Misuse("there is no event named %s", a.Name)
	}
	data, err := w.Shape(a.Data, shape)
	if err != nil {
		return nil, script.Misuse("the data of %s: %v", a.Name, err)
	}
	if a.Name != inbox.MessageEvent && w.setups == nil && !slices.Contains(w.scripts.Events, a.Name) {
		return nil, nil // nothing listens
	}
	state, err := w.start(w.scripts.Quick, a.Changes)
	if err == nil {
		err = state.Call(policy.BootModule, "dispatch", nil, a.Name, data, a.Place)
	}
	state.Close()
	if err != nil {
		return new(err.Error()), nil
	}
	return nil, nil
}

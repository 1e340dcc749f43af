// Package luatest runs scripts in a made-up world, for `bridge lua test` and `bridge lua replay`.
//
// A test runs the daemon's own core, on a clock that only the test moves. One Lua state, the world, holds the tests
// and the doubles of stdlib/testing, which stand for all that lies outside that core. Each event runs in a fresh state.
package luatest

import (
	"cmp"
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

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/config"
	"bridge/host/script"
	"bridge/host/script/api"
	"bridge/host/script/loader"
	"bridge/host/script/lua51"
	"bridge/host/sys/fault"
	"bridge/stdlib"
)

const (
	prefix       = "stdlib.testing."
	doublePrefix = prefix + "doubles."
	maxOwnWait   = 25 * time.Hour // nothing ends a wait of the test itself but the clock
	maxPrinted   = 64 << 10
)

// Compile compiles the shipped scripts with the test framework. cover may be nil.
func Compile(cover *lua51.Coverage) (*script.Set, error) {
	shipped, err := loader.Shipped(cover)
	if err != nil {
		return nil, err
	}
	return shipped.With([]script.Source{{Prefix: "stdlib.", Label: "stdlib", FS: stdlib.Testing}}, nil)
}

// Load lays the user's scripts, which may be nil, over what Compile returned.
func Load(ctx context.Context, base *script.Set, user fs.FS, cover *lua51.Coverage) (*loader.Generation, error) {
	return loader.Load(ctx, base, user, *new(World).env(), cover)
}

// World is the Lua state that stands in for everything outside the core.
type World struct {
	*script.State
	DefaultZone *time.Location // where the setting timezone names none; UTC at first

	ctx     context.Context
	scripts *loader.Generation
	home    *Home
	host    *api.Env
	steps   int64 // the budget of a handler; zero is the daemon's
	serve   script.Callback
	printed *printer
	*scene

	mu     sync.Mutex // whoever runs the world's Lua holds it
	caller *caller    // who that is
}

// caller is a goroutine that has entered the world: the test's own, a handler, or a scripted agent or session.
type caller struct {
	ctx  context.Context
	job  *inbox.Job  // of a handler
	turn agent.Input // of an agent
}

// NewWorld loads the scripts in a state that can also require the further modules of set. The caller closes it.
func NewWorld(ctx context.Context, scripts *loader.Generation, set *script.Set, home *Home) (*World, error) {
	w := &World{ctx: ctx, scripts: scripts, home: home, DefaultZone: time.UTC, printed: &printer{}, scene: &scene{}}
	w.host = w.env()
	options := w.options(w.host)
	options.API, options.Double = script.NewAPI(append([]script.Module{w.module()}, api.API().Modules()...)...), w.ownCall
	w.State = set.NewState(ctx, options)
	doubles := slices.DeleteFunc(set.Modules(), func(module string) bool { return !strings.HasPrefix(module, doublePrefix) })
	err := w.Load(loader.BootModule, "load", scripts.Plan)
	if err == nil {
		err = w.Call(prefix+"world", "open", &w.serve, doubles)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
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
		Log:      slog.New(slog.NewTextHandler(w.printed, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: withoutTime})),
		Now:      w.now,
		Location: time.UTC,
	}
}

// printer keeps what scripts print and log, to show beside a failure.
type printer struct {
	sync.Mutex
	text strings.Builder
}

func (p *printer) Write(line []byte) (int, error) {
	if p != nil {
		p.Lock()
		defer p.Unlock()
		p.text.Write(line[:min(len(line), maxPrinted-p.text.Len())])
	}
	return len(line), nil
}

func (w *World) options(env *api.Env) script.Options {
	return script.Options{API: api.API(), Host: env, Now: w.now, Print: func(line string) { _, _ = fmt.Fprintln(w.printed, line) }}
}

// enter runs f as the only goroutine in the world.
func (w *World) enter(c *caller, f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.caller = c
	w.entries++
	f()
	w.caller = nil
}

// aside lets others into the world while the goroutine that is in it runs f.
func (w *World) aside(f func(*caller)) {
	c, resume := w.caller, w.Aside()
	w.caller = nil
	w.mu.Unlock()
	f(c)
	w.mu.Lock()
	w.caller = c
	resume()
}

// ask calls world.serve, from within the world. It returns the double's result, or else that there is no double,
// with a function to give the real result to, if any.
func (w *World) ask(job *inbox.Job, name string, args ...any) (result any, doubled bool, err error) {
	var about any
	if job != nil {
		about = map[string]any{
			"id": job.ID, "name": job.Name, "chat": job.Chat, "thread": job.Thread, "owner": job.ByOwner(), "from": job.Sender(),
			"route": job.Route, "why": job.Why, "forward": job.Message != nil && job.Message.Forward != nil,
		}
	}
	results, err := w.serve.Results(append([]any{about, name}, args...)...)
	results = append(results, nil, nil, nil, nil)
	message, failed := results[2].(string)
	switch code, _ := results[3].(string); {
	case err != nil || results[1] != nil || !failed:
		return results[1], results[0] == true, err
	case code == "misuse":
		return nil, true, script.Misuse("%s", message)
	default:
		return nil, true, fault.New(cmp.Or(code, fault.Failed), "%s", message)
	}
}

// outside has a double answer the core, and decodes its result.
func outside[T any](w *World, c *caller, job *inbox.Job, name string, args ...any) (result T, err error) {
	w.enter(c, func() {
		var plain any
		if plain, _, err = w.ask(job, name, args...); err == nil {
			if plain, err = w.Shape(plain, reflect.TypeFor[T]()); err == nil {
				result = *plain.(*T)
			}
		}
		if raised, ok := errors.AsType[*script.Error](err); ok && strings.HasPrefix(raised.File, "stdlib/testing/") {
			w.failure = cmp.Or(w.failure, errors.New(raised.Message)) // it gets the line of the test
		} else if ok {
			w.failure = cmp.Or(w.failure, err)
		}
	})
	return result, err
}

// call answers a host call from within the world: by its double, or else by the function itself.
func (w *World) call(job *inbox.Job, name string, args []any, itself func() (any, error)) (result any, err error) {
	result, doubled, err := w.ask(job, name, args...)
	if doubled || err != nil {
		return result, err
	}
	after, watched := result.(script.Callback)
	w.aside(func(*caller) { result, err = itself() })
	if watched && err == nil {
		changed, err := after.Results(result)
		if err != nil || len(changed) > 0 && changed[0] != nil {
			return append(changed, nil)[0], err
		}
	}
	return result, err
}

// ownCall answers a host call of the test itself. It counts as the owner's, in their chat.
func (w *World) ownCall(c *script.Call, name string, args []any, itself func() (any, error)) (result any, err error) {
	if w.bubble == nil {
		return nil, script.Misuse("it can be called only in a test")
	} else if w.caller == nil { // from a function that the test has given to such a call
		w.enter(&caller{ctx: w.bubble}, func() { result, err = w.ownCall(c, name, args, itself) })
		return result, err
	}
	return w.call(nil, name, args, func() (any, error) {
		if w.host.Job == nil {
			job, end := w.core().Inbox.Standin(0, w.phone.ids.Add(1), chat.Place{Chat: w.people.Home}, nil)
			defer time.AfterFunc(maxOwnWait, end).Stop()
			c.Ctx, w.host.Job = job.Context(), job
			defer func() {
				job.Yield()
				end()
				w.host.Job = nil
			}()
		}
		return itself()
	})
}

// start makes a state as the daemon does, and then applies what the test has changed. It runs within the world.
func (w *World) start(ctx context.Context, plan loader.Plan, options script.Options) (*script.State, error) {
	state := w.scripts.Set.NewState(ctx, options)
	err := state.Load(loader.BootModule, "load", plan)
	setups := make([]script.Callback, len(w.setups))
	for i := 0; err == nil && i < len(setups); i++ {
		setups[i], err = state.Adopt(w.setups[i])
	}
	if err == nil {
		err = state.Load(prefix+"changes", "apply", w.changes.Load(), setups)
	}
	return state, err
}

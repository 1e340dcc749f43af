package luatest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/config"
	"bridge/host/daemon/core"
	"bridge/host/script"
	"bridge/host/script/api"
	"bridge/host/script/loader"
	"bridge/host/store"
)

// maxEvents at one moment mean that events cause each other without end.
const maxEvents = 2000

// Home is a folder and a database for one test after another.
type Home struct {
	config.Paths
	db *store.Scratch
}

// NewHome makes one. The caller closes it.
func NewHome() (*Home, error) {
	dir, err := os.MkdirTemp("", "bridge-lua-")
	if err != nil {
		return nil, err
	}
	h := &Home{Paths: config.PathsIn(dir)}
	if err = os.Mkdir(h.State, 0o700); err == nil {
		h.db, err = store.OpenScratch(h.State, slog.New(slog.DiscardHandler))
	}
	return h, err
}

// Close removes it.
func (h *Home) Close() { _ = errors.Join(h.db.Close(), os.RemoveAll(h.Home)) } // it holds nothing of value

// scene is what lasts for one test. The world's lock guards it.
type scene struct {
	bubble   context.Context // ends with the test
	people   people
	services *api.Services // nil until the test needs the core
	closeDB  func()
	phone    phone
	tasks    sync.WaitGroup
	nudge    chan struct{} // closed to let whoever waits in the world look again

	sessions atomic.Int64              // how many the engine has begun
	clock    atomic.Pointer[time.Time] // the scripts' time, until the core is open
	behind   atomic.Int64              // how far that then is behind the core's, which cannot go back
	changes  atomic.Pointer[map[string]map[string]json.RawMessage]
	began    time.Time
	setups   []script.Callback
	entries  int // grows whenever anyone enters the world
	events   int // handled since the test last acted
	failure  error
}

type people struct {
	Owner   int64   `json:"owner"`
	Home    int64   `json:"home"`
	Allowed []int64 `json:"allowed"`
}

// Play runs f, which calls into the world, with an empty core and a clock that stands still.
func (w *World) Play(f func()) {
	synctest.Test(&testing.T{}, func(*testing.T) {
		ctx, cancel := context.WithCancel(context.Background())
		w.scene = &scene{bubble: ctx, nudge: make(chan struct{})}
		w.enter(&caller{ctx: ctx}, f)
		if cancel(); w.services != nil {
			w.services.Close()
		}
		if w.tasks.Wait(); w.services != nil {
			w.closeDB()
			time.Sleep(time.Minute) // for whatever still waits on a timer
		}
	})
	w.scene = &scene{}
}

func (w *World) now() time.Time {
	if w.scene == nil {
		return time.Time{}
	} else if fixed := w.clock.Load(); fixed != nil {
		return fixed.In(w.host.Location)
	}
	return time.Now().Add(-time.Duration(w.behind.Load())).In(w.host.Location)
}

// setTime moves the clock. Whatever the core waits for on the way happens on the way.
func (w *World) setTime(to time.Time) {
	if w.services == nil {
		w.clock.Store(&to)
		w.began = cmp.Or(w.began, to)
		return
	}
	w.behind.Store(int64(max(time.Since(to), 0)))
	w.aside(func(*caller) { time.Sleep(time.Until(to)) })
}

// core returns the test's core, which it opens when it is first needed.
func (w *World) core() *core.Core {
	if w.services != nil {
		return &w.services.Core
	}
	start := w.now()
	time.Sleep(time.Until(start))
	w.behind.Store(int64(time.Since(start)))
	w.clock.Store(nil)
	cfg := &config.Config{Paths: w.home.Paths, OwnerID: w.people.Owner, ChatID: w.people.Home, Allowed: w.people.Allowed}
	s, quiet := &api.Services{}, slog.New(slog.DiscardHandler)
	s.Status = func() api.Status {
		return api.Status{Version: "test", PID: 1, Started: w.began, Generation: 1, Paused: s.Runs.Paused(), Runs: s.Runs.List()}
	}
	w.services, w.host.Services, w.host.Config = s, s, cfg
	w.host.Open = func(path string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(path)), nil }
	var err error
	w.closeDB, err = w.home.db.Afresh()
	w.failure = errors.Join(err, runs.SetPaused(cfg.Paths, false), s.Open(w.bubble, core.Outside{
		Config: cfg, Dir: cfg.State, DB: w.home.db.DB, Log: quiet, Messages: quiet, Scripts: scripts{w},
		Telegram: &w.phone, Bot: bot.ID, Decode: decode, Engine: agent.Engines{
			Engine: engine{World: w}, Declare: func(c agent.Choice) agent.Engine { return engine{World: w, name: c.Name} },
		}, Site: site{w},
		Host: runs.Bare(), Files: filepath.Join(cfg.Media, "runs"), Measured: func(runs.Info, runs.Result) {},
	}), s.Resume())
	return &s.Core
}

// settle returns when every handler has ended or waits, with the first failure of a script or a double.
func (w *World) settle() (err error) {
	for seen := -1; w.services != nil; {
		// This comes before the nudge, or a stop could meet a waiting double just as it looks up from its wait.
		w.aside(func(*caller) {
			synctest.Wait()
			_ = w.services.DB.CatchUp() // a scratch database does not fail
			synctest.Wait()
		})
		if seen == w.entries {
			break
		}
		seen = w.entries
		close(w.nudge)
		w.nudge = make(chan struct{})
	}
	err, w.failure, w.events = w.failure, nil, 0
	return err
}

// scripts is the core's core.Scripts: the generation under test, with the test's changes.
type scripts struct{ *World }

func (s scripts) Listens(string) bool { return true }

func (s scripts) Setting(name string, dest any) bool {
	if value, ok := (*s.changes.Load())["settings"][name]; ok {
		return json.Unmarshal(value, dest) == nil
	}
	return s.scripts.Setting(name, dest)
}

func (s scripts) Handle(job *inbox.Job) (err error) {
	w, c := s.World, &caller{ctx: job.Context(), job: job}
	var env api.Env
	var skip bool
	w.enter(c, func() {
		if w.events++; w.events > maxEvents {
			w.failure = cmp.Or(w.failure, errors.New("the scripts never come to rest: look for events that cause each other"))
		}
		env, skip = *w.host, w.events > maxEvents || job.Message == nil && w.setups == nil && !slices.Contains(w.scripts.Events, job.Name)
	})
	if skip {
		return nil
	}
	bare := func() (*loader.Generation, error) { return nil, errors.New("the failure could not be reported") }
	err = loader.Handle(env, job, bare, func(ctx context.Context, env *api.Env, waits script.Options) (state *script.State, err error) {
		options := w.options(env)
		options.Steps, options.OnBusy, options.BeforeWait = w.steps, waits.OnBusy, waits.BeforeWait
		options.Double = func(_ *script.Call, name string, args []any, itself func() (any, error)) (result any, err error) {
			w.enter(c, func() { result, err = w.call(job, name, args, itself) })
			return result, err
		}
		w.enter(c, func() { state, err = w.start(ctx, w.scripts.Plan, options) })
		return state, err
	})
	var problem string
	if err != nil && job.Context().Err() == nil && job.HandlerContext().Err() == nil {
		problem = fmt.Sprint(err)
	}
	_, _ = outside[none](w, c, job, "world.ended", problem) // its failure fails the test
	return err
}

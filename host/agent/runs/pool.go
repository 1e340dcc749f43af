package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/control"
	"bridge/host/sys/fault"
	"bridge/host/sys/wake"
)

// maxIdle bounds the memory of kept processes, each of which holds over 100 MB.
const maxIdle = 4

// spare is the pool's key for the process that waits for a new conversation.
const spare = ""

// spareDelay lets an answer go out before a new process competes for the processor.
const spareDelay = 50 * time.Millisecond

// setup is what a process was started with. One with another setup cannot take the turn.
type setup struct {
	engine                     agent.Choice
	profile                    agent.Profile
	dir, system, model, effort string
	hidden, shown              []string
	calls                      []agent.Call
	texts                      map[string]string
	sandbox                    *agent.Sandbox
}

func (s setup) is(other setup) bool { return reflect.DeepEqual(s, other) }

type worker struct {
	setup
	session agent.Session
	key     string // opens the control channel during its turns
	files   string
	used    time.Time
	expiry  *time.Timer
}

// pool keeps processes between turns, by conversation, and keeps all agents within the limit.
type pool struct {
	config *Config
	tasks  sync.WaitGroup

	mu       wake.State
	idle     map[string]*worker
	agents   int // at work, idle, starting or ending
	ending   int
	starting bool // a spare is on its way
	closed   bool
}

// take returns a process for the turn: the conversation's own, the spare, or a new one.
func (p *pool) take(req Request, c Conversation, files string) (*worker, error) {
	if req.Listen {
		if w := p.claim(req.Conversation, nil); w != nil {
			return w, nil
		}
		return nil, fault.New(CodeInterrupted, "the agent with that background work has ended")
	}
	host := p.config.Host
	sandbox, _ := host.Sandbox() // without one, commands ask
	if engine, err := p.config.Engine.Pick(req.Choice); err == nil {
		req.Choice.Name = engine.Name() // a first turn takes the default and later ones name it, which is no reason to restart
	}
	wanted := setup{req.Choice, req.Profile, req.Dir, req.System, req.Model, req.Effort, req.hidden, req.Shown, host.Tools(req.Profile, req.Calls), req.Calls, sandbox}
	if req.Conversation != "" {
		if w := p.claim(req.Conversation, nil); w != nil {
			switch {
			case w.session.ID() != c.Session:
				p.discard(w)
			case w.session.Responds() && w.is(wanted):
				return w, nil
			default:
				p.end(w) // two processes must never write one session
			}
		}
	}
	if c.Session == "" {
		files = ""
		if w := p.claim(spare, func(w *worker) bool { return w.is(wanted) }); w != nil {
			if w.session.Responds() {
				return w, nil
			}
			p.discard(w)
		}
	}
	if req.Conversation == "" {
		files = filepath.Join(p.config.Files, rand.Text())
	}
	p.reserve()
	return p.start(wanted, c, files)
}

// reserve counts one more agent until release is called. At the limit it first ends the one that has been idle longest.
// It never waits for one that is at work: the queue has let those in, perhaps under a higher limit.
func (p *pool) reserve() {
	p.mu.Until(context.Background(), func() bool {
		full := p.agents >= p.config.Limits().Agents && (len(p.idle) > 0 || p.ending > 0 || p.starting)
		if !full {
			p.agents++
		} else if p.ending == 0 {
			p.evict(p.oldest(false))
		}
		return !full
	})
}

func (p *pool) release() { p.mu.Change(func() { p.agents-- }) }

// start runs an agent that has been counted.
func (p *pool) start(s setup, c Conversation, files string) (*worker, error) {
	name := rand.Text()[:12]
	w := &worker{setup: s, key: rand.Text(), files: cmp.Or(files, filepath.Join(p.config.Media, name))}
	var granted []agent.Grant
	_, _ = grants.Get(p.config.DB, s.dir, &granted) // each turn brings them too
	err := os.MkdirAll(w.files, 0o700)
	if err == nil {
		w.session, err = p.config.Engine.Start(agent.Spec{
			Engine: s.engine, Profile: s.profile, Dir: s.dir, SystemPrompt: s.system, Model: s.model, Resume: c.Session, Fork: c.Borrowed,
			Effort: s.effort, Calls: s.calls, Texts: s.texts, Sandbox: s.sandbox, Shown: s.shown, Granted: granted,
			Env: p.config.Host.Env(), Contact: control.Contact{Addr: p.config.Host.Addr(), Key: w.key},
			Home: p.config.Home, Notes: p.config.NotesDir, Projects: p.config.ProjectRoots, Hidden: s.hidden, Directives: p.config.Directives,
			ReadDirs: []string{w.files}, Scratch: p.config.Scratch, Registry: p.config.Registry,
		})
	}
	if err != nil {
		_ = os.Remove(w.files)
		p.release()
		return nil, err
	}
	return w, nil
}

func (p *pool) end(w *worker) {
	w.session.Close()
	_ = os.Remove(w.files) // only if it is empty: the conversation may go on in another process
	p.release()
}

// discard is end without the wait.
func (p *pool) discard(w *worker) { p.mu.Change(func() { p.endSoon(w) }) }

// put keeps a process for its conversation's next turn, and has a spare ready for a new one.
func (p *pool) put(w *worker, req Request, turn agent.Result) {
	code := turn.Code
	if req.Conversation == "" {
		_ = os.RemoveAll(w.files) // whatever is left goes with retention
	}
	switch {
	case code != "" && code != agent.CodeStopped:
		// A new process reads the login afresh.
		p.end(w)
		p.mu.Change(func() { p.evict(spare) })
	case turn.Pending:
		p.mu.Change(func() { p.keep(req.Conversation, w, max(req.Warm, time.Minute)) }) // until the run that listens takes it
	case req.Conversation == "" || req.Warm <= 0:
		p.discard(w)
	default:
		p.mu.Change(func() { p.keep(req.Conversation, w, req.Warm) })
		if req.Dir == p.config.Workspace && code == "" && !req.Listen {
			p.prepare(w.setup, req.Warm)
		}
	}
}

func (p *pool) prepare(s setup, warm time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.idle[spare]; w != nil && w.is(s) {
		w.used = time.Now()
		w.expiry.Reset(warm)
		return
	}
	if p.starting || p.closed || p.agents >= p.config.Limits().Agents {
		return
	}
	p.starting, p.agents = true, p.agents+1
	p.tasks.Go(func() {
		time.Sleep(spareDelay)
		w, err := p.start(s, Conversation{}, "")
		p.mu.Change(func() {
			if p.starting = false; err == nil { // otherwise the turn that needs it reports why
				p.keep(spare, w, warm)
			}
		})
	})
}

// claim takes the process kept under key out of the pool, if match is nil or accepts it.
func (p *pool) claim(key string, match func(*worker) bool) (w *worker) {
	p.mu.Change(func() {
		if kept := p.idle[key]; kept != nil && (match == nil || match(kept)) {
			w = kept
			w.expiry.Stop()
			delete(p.idle, key)
		}
	})
	return w
}

func (p *pool) close() {
	p.mu.Change(func() {
		p.closed = true
		p.trim()
	})
	p.tasks.Wait()
}

// The callers of all the functions below hold p.mu.

func (p *pool) keep(key string, w *worker, warm time.Duration) {
	p.evict(key)
	p.idle[key], w.used = w, time.Now()
	w.expiry = time.AfterFunc(warm, func() {
		p.mu.Change(func() {
			if p.idle[key] == w {
				p.evict(key)
			}
		})
	})
	if len(p.idle) > maxIdle+1 {
		p.evict(p.oldest(true))
	}
	p.trim()
}

// trim ends the idle processes that are over the limit, or all of them once the pool is closed.
func (p *pool) trim() {
	for len(p.idle) > 0 && (p.closed || p.agents-p.ending > p.config.Limits().Agents) {
		p.evict(p.oldest(false))
	}
}

// oldest returns the key of the process that has been idle longest.
func (p *pool) oldest(keepSpare bool) (oldest string) {
	var since time.Time
	for key, w := range p.idle {
		if (key != spare || !keepSpare) && (since.IsZero() || w.used.Before(since)) {
			oldest, since = key, w.used
		}
	}
	return oldest
}

// evict ends the process that is kept under key, if there is one.
func (p *pool) evict(key string) {
	if w := p.idle[key]; w != nil {
		w.expiry.Stop()
		delete(p.idle, key)
		p.endSoon(w)
	}
}

func (p *pool) endSoon(w *worker) {
	p.ending++
	p.tasks.Go(func() {
		p.end(w)
		p.mu.Change(func() { p.ending-- })
	})
}

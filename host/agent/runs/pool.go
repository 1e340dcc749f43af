package runs

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/control"
)

// maxIdle bounds the memory of kept processes, each of which holds over 100 MB.
const maxIdle = 4

// spare is the pool's key for the process that waits for a new conversation.
const spare = ""

// spareDelay lets an answer go out before a new process competes for the processor.
const spareDelay = 50 * time.Millisecond

// setup is what a process was started with. One with another setup cannot take the turn.
type setup struct {
	profile            agent.Profile
	dir, system, model string
	hidden             []string
}

func setupOf(req Request) setup {
	return setup{req.Profile, req.Dir, req.System, req.Model, req.hidden}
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

	mu       sync.Mutex
	idle     map[string]*worker
	agents   int       // at work, idle, starting or ending
	freed    sync.Cond // tells of one fewer
	starting bool      // a spare is on its way
	closed   bool
}

// take returns a process for the turn: the conversation's own, the spare, or a new one.
func (p *pool) take(req Request, c Conversation, files string) (*worker, error) {
	session := c.Session
	if req.Conversation != "" {
		if w := p.remove(req.Conversation, nil); w != nil {
			switch {
			case w.session.ID() != session:
				p.endSoon(w)
			case w.session.Responds() && w.is(setupOf(req)):
				return w, nil
			default:
				p.end(w) // two processes must never write one session
			}
		}
	}
	if session == "" {
		files = ""
		if w := p.remove(spare, func(w *worker) bool { return w.is(setupOf(req)) }); w != nil {
			if w.session.Responds() {
				return w, nil
			}
			p.endSoon(w)
		}
	}
	if req.Conversation == "" {
		files = filepath.Join(p.config.Files, rand.Text())
	}
	p.reserve()
	return p.start(setupOf(req), c, files)
}

// reserve counts one more agent until release is called. At the limit it first ends the one that has been idle longest,
// or waits for one that is ending: the queue lets no more than the limit work at once.
func (p *pool) reserve() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.agents >= p.config.Limits().Agents {
		if key, ok := p.oldest(false); ok {
			p.idle[key].expiry.Reset(0)
		}
		p.freed.Wait()
	}
	p.agents++
}

func (p *pool) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.agents--
	p.freed.Broadcast()
}

// oldest finds the process that has been idle longest. The caller holds p.mu.
func (p *pool) oldest(keepSpare bool) (oldest string, found bool) {
	for key, w := range p.idle {
		if (key != spare || !keepSpare) && (!found || w.used.Before(p.idle[oldest].used)) {
			oldest, found = key, true
		}
	}
	return oldest, found
}

// start runs an agent that has been counted.
func (p *pool) start(s setup, c Conversation, files string) (*worker, error) {
	name := rand.Text()[:12]
	w := &worker{setup: s, key: rand.Text(), files: cmp.Or(files, filepath.Join(p.config.Media, name))}
	err := os.MkdirAll(w.files, 0o700)
	if err == nil {
		w.session, err = p.config.Engine.Start(agent.Spec{
			Profile: s.profile, Dir: s.dir, SystemPrompt: s.system, Model: s.model, Resume: c.Session, Fork: c.Borrowed,
			Env:  append(slices.Clone(p.config.Env()), control.RunKeyVar+"="+w.key),
			Home: p.config.Home, Notes: p.config.NotesDir, Hidden: s.hidden, Directives: p.config.Directives, ReadDirs: []string{w.files},
			Scratch: filepath.Join(p.config.Scratch, name), Registry: p.config.Registry,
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

func (p *pool) endSoon(w *worker) { p.tasks.Go(func() { p.end(w) }) }

// put keeps a process for its conversation's next turn, and has a spare ready for a new one.
func (p *pool) put(w *worker, req Request, code string) {
	if req.Conversation == "" {
		_ = os.RemoveAll(w.files) // whatever is left goes with retention
	}
	switch {
	case code != "" && code != agent.CodeStopped:
		// A new process reads the login afresh.
		p.end(w)
		p.drop(spare, nil)
	case req.Conversation == "" || req.Warm <= 0:
		p.endSoon(w)
	default:
		p.keep(req.Conversation, w, req.Warm)
		if req.Dir == p.config.Workspace && code == "" {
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
		if w, err := p.start(s, Conversation{}, ""); err == nil { // otherwise the turn that needs it reports why
			p.keep(spare, w, warm)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.starting = false
	})
}

func (p *pool) keep(key string, w *worker, warm time.Duration) {
	p.drop(key, nil)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		p.endSoon(w)
		return
	}
	p.idle[key], w.used = w, time.Now()
	w.expiry = time.AfterFunc(warm, func() { p.drop(key, func(kept *worker) bool { return kept == w }) })
	if oldest, _ := p.oldest(true); len(p.idle) > maxIdle+1 {
		p.idle[oldest].expiry.Reset(0)
	}
	p.freed.Broadcast() // whoever waits for room can end this one
}

// remove takes the process kept under key out of the pool, if match is nil or accepts it.
func (p *pool) remove(key string, match func(*worker) bool) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.idle[key]
	if w == nil || match != nil && !match(w) {
		return nil
	}
	w.expiry.Stop()
	delete(p.idle, key)
	return w
}

func (p *pool) drop(key string, match func(*worker) bool) {
	if w := p.remove(key, match); w != nil {
		p.endSoon(w)
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	for key, w := range p.idle {
		w.expiry.Stop()
		delete(p.idle, key)
		p.endSoon(w)
	}
	p.mu.Unlock()
	p.tasks.Wait()
}

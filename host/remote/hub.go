package remote

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/remote/link"
	"bridge/host/sessions"
	"bridge/host/store"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
	"bridge/host/sys/wake"
)

const computers store.Space = "computer"

// CodeRemoved is the code of work for a computer that the hub does not have.
const CodeRemoved = "no_computer"

// ErrUnanswered ends a call that a computer may have acted on.
var ErrUnanswered = fault.New(link.CodeOffline, "that computer went offline before it answered, and may have acted")

// Address says how to reach a computer.
type Address struct {
	Name    string `json:"name" doc:"Its name, with which its projects, sessions and folders start."`
	Target  string `json:"target" doc:"What ssh is given to reach it."`
	Program string `json:"program,omitempty" doc:"How its shell finds bridge, if not by that name."`
}

// Computer is one of the owner's other computers.
type Computer struct {
	Address
	Online   bool      `json:"online" doc:"It is connected."`
	Since    time.Time `json:"since" doc:"When it came or went, or else when the hub started."`
	Problem  string    `json:"problem,omitempty" doc:"Why the latest attempt to connect failed."`
	Version  string    `json:"version" doc:"The version of its bridge."`
	Projects int       `json:"projects" doc:"How many projects it has."`
	Engines  []string  `json:"engines,omitempty" doc:"The names of those of agent.engines that are installed there."`
	Missing  []string  `json:"missing,omitempty" doc:"What it lacks, with what to do about each."`
}

// computer is guarded by Hub.state. Its exported fields are what is stored.
type computer struct {
	Address
	Claim string
	About About
	Kept  []json.RawMessage // see Keep

	link    *link.Link
	slept   bool      // its last link fell silent before it broke
	passing bool      // a goroutine passes on what is kept
	tried   time.Time // when the latest attempt to connect ended
	since   time.Time
	tries   int         // how many attempts to connect have ended since the daemon started
	urged   wake.Signal // the owner wants the next at once
	problem string
	wanted  wake.Signal     // something waits for it
	life    context.Context // ends when it is removed
	remove  func()
	kept    bool // a goroutine keeps it connected

	looks     map[string]*look // by method
	terminals []agent.Terminal
	typed     time.Time
}

// Config is what a Hub works with.
type Config struct {
	Settings *config.Config
	DB       *store.DB
	Log      *slog.Logger
	Registry *proc.Registry
	Life     context.Context // ends when the daemon stops
}

// Services are what other computers reach on the hub.
type Services struct {
	Runs     *runs.Runs
	Sessions *sessions.Hub
	// Serve makes one of our calls for a run. receive decodes its arguments.
	Serve  func(ctx context.Context, run *runs.Active, call string, receive func(any) error) (any, error)
	Prompt func(context.Context, sessions.Prompt) (*agent.Decision, error)
}

// Hub keeps one connection to each computer. Nothing else waits while it holds its lock, so any lock may be held around it.
type Hub struct {
	Config
	services Services
	tasks    sync.WaitGroup

	state   wake.State
	all     map[string]*computer
	errands map[string]*errand // by key
	closed  bool
	wrote   time.Time // when the owner last did

	pausing  sync.Mutex
	pauseSeq int64
	untell   func() // gives up telling of the previous change
}

// Open loads the computers, and connects to none before Run.
func Open(config Config) (*Hub, error) {
	h := &Hub{Config: config, all: map[string]*computer{}, errands: map[string]*errand{}, untell: func() {}}
	err := errors.Join(load(h.DB, computers, h.all), load(h.DB, errands, h.errands))
	for _, c := range h.all {
		c.prepare(h.Life)
	}
	return h, err
}

func (c *computer) prepare(life context.Context) {
	c.life, c.remove = context.WithCancel(life)
	c.wanted, c.urged, c.since, c.looks = wake.New(), wake.New(), time.Now(), map[string]*look{}
}

func load[T any](db *store.DB, space store.Space, into map[string]*T) error {
	keys, err := space.Keys(db, "")
	for i := 0; err == nil && i < len(keys); i++ {
		into[keys[i]] = new(T)
		_, err = space.Get(db, keys[i], into[keys[i]])
	}
	return err
}

// Ready completes the hub before any run begins. unfinished are the events that are still to be handled.
func (h *Hub) Ready(services Services, unfinished []int64) {
	h.services = services
	h.state.Change(func() {
		for key, e := range h.errands {
			if e.Event != 0 && !slices.Contains(unfinished, e.Event) { // its message was set aside
				delete(h.errands, key)
				h.DB.Queue(errands.Set(key, nil), nil)
			}
		}
	})
}

// Run keeps the computers connected until ctx ends, which must be Config.Life.
func (h *Hub) Run(ctx context.Context) {
	h.state.Change(func() {
		for _, c := range h.all {
			h.keep(c, nil)
		}
	})
	<-ctx.Done()
	h.state.Change(func() { h.closed = true })
	h.tasks.Wait()
}

// List describes the computers, by name.
func (h *Hub) List() []Computer {
	h.state.Lock()
	defer h.state.Unlock()
	list := []Computer{}
	for _, name := range slices.Sorted(maps.Keys(h.all)) {
		list = append(list, h.all[name].view())
	}
	return list
}

func (c *computer) view() Computer {
	return Computer{
		Address: c.Address, Online: c.online(), Since: c.since, Problem: c.problem,
		Version: c.About.Version, Projects: len(c.About.Projects), Engines: c.About.Engines, Missing: c.About.Missing,
	}
}

func (c *computer) online() bool { return c.link.Works() && !c.link.Silent() }

func (a Address) check() error {
	switch {
	case files.Computer(a.Name+":/") != a.Name || a.Name == "":
		return control.Errorf(control.Usage, "a computer's name has 2 to 32 small letters, digits and hyphens, and starts with a letter")
	case a.Target == "" || a.Target[0] == '-' || strings.Contains(a.Target, " ") || printable(a.Target, 255) != a.Target:
		return control.Errorf(control.Usage, "the target is one word for ssh, such as me@laptop. Put a port or a key in ssh's own configuration")
	}
	return nil
}

// Add stores a computer once it has answered. Adding a name again changes its address.
func (h *Hub) Add(ctx context.Context, at Address) (added Computer, err error) {
	if err := at.check(); err != nil {
		return added, err
	}
	c := &computer{Address: at, Claim: rand.Text()}
	first, err := h.connect(ctx, c, true)
	if err == nil {
		if err = h.DB.Do(computers.Set(at.Name, c)); err != nil {
			first.Close()
		}
	}
	if err != nil {
		return added, fmt.Errorf("cannot add %s: %w", at.Name, err)
	}
	h.state.Change(func() {
		if old := h.all[at.Name]; old != nil {
			c.Kept = old.Kept
			h.DB.Queue(computers.Set(at.Name, c), nil)
			old.remove()
		}
		c.prepare(h.Life)
		h.all[at.Name], c.link = c, first.Link
		h.keep(c, first)
		added = c.view()
	})
	return added, nil
}

// Remove forgets a computer. If that is online, it first stops what the hub has sent there.
func (h *Hub) Remove(ctx context.Context, name string) error {
	var c *computer
	if h.state.Look(func() { c = h.all[name] }); c == nil {
		return control.Errorf(control.Usage, "there is no computer %q: `bridge computer list` names them", name)
	}
	h.services.Runs.EndOn(name, CodeRemoved)
	leaving, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = h.Call(leaving, name, LeaveMethod, "", nil, nil) // or else its work ends by itself
	h.state.Change(func() {
		c.remove()
		delete(h.all, name)
	})
	h.services.Runs.Schedule()
	h.services.Sessions.Removed(name)
	return h.DB.Do(computers.Set(name, nil))
}

// Offline implements runs.Computers. Whoever asks is waiting, so the next attempt to connect comes sooner.
func (h *Hub) Offline(name string) bool {
	h.state.Lock()
	defer h.state.Unlock()
	c := h.all[name]
	if c != nil && !c.online() {
		c.wanted.Send()
	}
	return c != nil && !c.online()
}

// Probe reports whether a computer answers now. One that has just gone to sleep takes two seconds to tell.
func (h *Hub) Probe(ctx context.Context, name string) bool {
	l, err := h.reach(ctx, name, time.Nanosecond)
	return err == nil && l.Probe(ctx)
}

// Connect has a computer that is offline tried at once, and returns when that attempt has ended.
func (h *Hub) Connect(ctx context.Context, name string) error {
	tries := -1
	h.state.Until(ctx, func() bool {
		c := h.all[name]
		if c != nil && !c.online() && tries < 0 {
			tries = c.tries
			c.urged.Send()
		}
		return c == nil || c.online() || c.tries != tries && c.problem != ""
	})
	_, err := h.reach(ctx, name, time.Nanosecond)
	return err
}

func errRemoved(name string) error {
	return fault.New(CodeRemoved, "the hub has no computer called %s: `bridge computer add` adds one", name)
}

// reach returns a computer's link. If there is none, it waits for as long as patience, or with 0 until ctx ends.
func (h *Hub) reach(ctx context.Context, name string, patience time.Duration) (l *link.Link, err error) {
	if patience > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	if !h.state.Until(ctx, func() bool {
		if c := h.all[name]; c == nil {
			err = errRemoved(name)
		} else if l = c.link; !l.Works() {
			c.wanted.Send()
		}
		return err != nil || l.Works()
	}) {
		err = fault.New(link.CodeOffline, "%s is offline", name)
	}
	return l, err
}

// blip is how long a connection that has broken gets to come back, before its computer is called offline.
const blip = 3 * time.Second

// Call makes a call that may be repeated, as link.Link.Call does. It fails at once for a computer that has been
// offline, and sends nothing to one that does not answer a probe.
func (h *Hub) Call(ctx context.Context, name, method, dir string, result any, frames ...any) error {
	patience := time.Nanosecond
	h.state.Look(func() {
		if c := h.all[name]; c != nil && c.problem == "" && !c.slept {
			patience = blip
		}
	})
	l, err := h.reach(ctx, name, patience)
	if err == nil && !l.Probe(ctx) && l.Silent() {
		return fault.New(link.CodeOffline, "%s is offline", name)
	}
	for tries := 1; err == nil; tries++ {
		if err = l.Call(ctx, method, dir, result, frames...); !errors.Is(err, link.ErrLost) {
			break
		} else if l, err = h.reach(ctx, name, blip); err != nil || tries == 3 {
			return ErrUnanswered
		}
	}
	return err
}

// tell makes a call whose purpose the next connection serves too. If there is need of one, that is sought eagerly until
// sought ends.
func (h *Hub) tell(sought context.Context, name, method string, frame any) {
	l, err := h.reach(h.Life, name, time.Nanosecond)
	if err != nil || errors.Is(l.Call(h.Life, method, "", nil, frame), link.ErrLost) {
		_, _ = h.reach(sought, name, 0) // it fails only once there is no need
	}
}

func (h *Hub) pause() Pause {
	h.pausing.Lock()
	defer h.pausing.Unlock()
	h.pauseSeq++
	return Pause{h.services.Runs.Paused(), h.pauseSeq}
}

// TellPaused implements runs.Computers. A computer that is offline hears when it connects.
func (h *Hub) TellPaused() {
	go func() { // the caller may hold the queue's lock
		p := h.pause()
		h.pausing.Lock()
		defer h.pausing.Unlock()
		h.untell()
		sought, untell := context.WithCancel(h.Life)
		if h.untell = untell; !p.On {
			untell()
		}
		for _, c := range h.List() {
			go h.tell(sought, c.Name, PauseMethod, p)
		}
	}()
}

// Heard implements runs.Computers.
func (h *Hub) Heard(ctx context.Context, name, session, id string) bool {
	heard := new(bool)
	return h.Call(ctx, name, HeardMethod, "", heard, [2]string{session, id}) == nil && *heard
}

// Package supervise keeps the helper programs that scripts declare alive.
//
// A helper that ran for a while and ended comes straight back. One that ends within seconds waits five
// minutes, and that is reported once. Helpers end with the supervisor.
package supervise

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

const (
	maxHelpers = 64
	maxName    = 64
)

// The states of a helper.
const (
	Starting = "starting"
	Running  = "running"
	Waiting  = "waiting"
	Off      = "off"
)

// ErrUnknown means that no declared helper has the given name.
var ErrUnknown = fault.New("not_found", "no such helper")

// Helper declares a program that stays in the foreground for as long as it works.
type Helper struct {
	Name string            `json:"name" doc:"Lower-case letters, digits, - and _."`
	Args []string          `json:"args" doc:"The program and its arguments."`
	Dir  string            `json:"dir,omitempty" doc:"The working folder, as for bridge.fs; by default the workspace."`
	Env  map[string]string `json:"env,omitempty" doc:"Variables to add to the environment."`
}

// Status describes a helper now.
type Status struct {
	Name     string `json:"name" doc:"The helper's name."`
	State    string `json:"state" doc:"starting, running, waiting or off."`
	PID      int    `json:"pid,omitempty" doc:"The process id, while running."`
	Since    int64  `json:"since" doc:"When this state began, in Unix seconds."`
	RetryAt  int64  `json:"retry_at,omitempty" doc:"When a waiting helper is tried again, in Unix seconds."`
	Restarts int    `json:"restarts" doc:"How often it has been started again."`
	Error    string `json:"error,omitempty" doc:"Why it last ended or could not start."`
	Log      string `json:"log" doc:"The file that holds its output."`
}

// Options configure a Supervisor.
type Options struct {
	StateDir string         // holds the off switches
	LogDir   string         // holds helper-NAME.log
	Env      []string       // what helpers inherit; nil: our environment
	Registry *proc.Registry // may be nil
	// OnFailing is told when a helper ends within seconds, and not again until that helper has run for a
	// while, been changed or been switched on. It must not call Close.
	OnFailing func(Status)
	Logger    *slog.Logger                         // nil: none
	Now       func() time.Time                     // nil: time.Now
	After     func(time.Duration) <-chan time.Time // nil: time.After
}

// Supervisor runs helpers. Its methods are safe for concurrent use, and only Close waits for a process.
type Supervisor struct {
	opts    Options
	workers sync.WaitGroup

	mu     sync.Mutex
	slots  map[string]*slot
	closed bool
}

// New returns a Supervisor without helpers.
func New(opts Options) *Supervisor {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.After == nil {
		opts.After = time.After
	}
	if opts.Env == nil {
		opts.Env = os.Environ()
	}
	return &Supervisor{opts: opts, slots: map[string]*slot{}}
}

// Validate reports the first fault in a list of helpers, without starting any.
func Validate(helpers []Helper) error {
	if len(helpers) > maxHelpers {
		return fmt.Errorf("%d helpers are declared, but the limit is %d", len(helpers), maxHelpers)
	}
	seen := map[string]bool{}
	for _, h := range helpers {
		switch {
		case h.Name == "" || len(h.Name) > maxName || strings.Trim(h.Name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
			return fmt.Errorf("helper name %.80q must be 1 to %d lower-case letters, digits, - or _", h.Name, maxName)
		case seen[h.Name]:
			return fmt.Errorf("helper %s is declared twice", h.Name)
		case len(h.Args) == 0 || h.Args[0] == "":
			return fmt.Errorf("helper %s needs args: the program and its arguments", h.Name)
		}
		seen[h.Name] = true
	}
	return nil
}

// Apply makes helpers the declared set: it starts new ones, restarts changed ones, stops missing ones and
// leaves the rest alone. After an error nothing has changed.
func (s *Supervisor) Apply(helpers []Helper) error {
	if err := Validate(helpers); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	missing := maps.Clone(s.slots)
	for _, h := range helpers {
		delete(missing, h.Name)
		if s.slots[h.Name] == nil {
			s.slots[h.Name] = newSlot(s.opts.LogDir, h.Name)
		}
		if slot := s.slots[h.Name]; slot.helper == nil || !slot.helper.equal(h) {
			h.Args, h.Env = slices.Clone(h.Args), maps.Clone(h.Env)
			slot.helper = &h
			s.restart(slot)
		}
	}
	for _, slot := range missing {
		slot.helper = nil
		slot.cancel()
	}
	return nil
}

func (h *Helper) equal(other Helper) bool {
	return h.Dir == other.Dir && slices.Equal(h.Args, other.Args) && maps.Equal(h.Env, other.Env)
}

// Switch turns a helper off until the next reboot, or on again. Switching on a waiting helper tries it now.
func (s *Supervisor) Switch(name string, on bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	slot := s.slots[name]
	if slot == nil || slot.helper == nil {
		return fmt.Errorf("%w: %.80q", ErrUnknown, name)
	}
	if err := s.saveSwitch(name, on); err != nil {
		return err
	}
	if !on || slot.status.State == Off || slot.status.State == Waiting {
		s.restart(slot)
	}
	return nil
}

func (s *Supervisor) switchPath(name string) string {
	return filepath.Join(s.opts.StateDir, "helper-"+name+".off")
}

func (s *Supervisor) saveSwitch(name string, on bool) error {
	if on {
		return atomicfile.Remove(s.switchPath(name))
	}
	return files.Write(s.switchPath(name), []byte(proc.BootID()))
}

func (s *Supervisor) isOff(name string) bool {
	boot, err := os.ReadFile(s.switchPath(name))
	return err == nil && string(boot) == proc.BootID()
}

// List returns the status of every declared helper, by name.
func (s *Supervisor) List() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []Status{}
	for _, name := range slices.Sorted(maps.Keys(s.slots)) {
		if slot := s.slots[name]; slot.helper != nil {
			list = append(list, slot.status)
		}
	}
	return list
}

// Close ends all helpers and waits for them. Nothing starts afterwards.
func (s *Supervisor) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	_ = s.Apply(nil) // an empty list is valid
	s.workers.Wait()
}

// Package acp is the engine for any agent that speaks the Agent Client Protocol.
//
// That protocol confines nothing, so the agent's whole process runs in our own sandbox, with a home of its own. It is
// started for each turn, which gives it the box that the disk and the profile call for then.
package acp

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"bridge/host/agent"
	"bridge/host/agent/trial"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// Engine implements agent.Engine.
type Engine struct {
	agent.Plain
	Choice agent.Choice
	Env    []string
	State  string // the bridge's state folder
}

// preset is what we know of an agent, so that the owner need declare nothing.
type preset struct {
	agent.About
	agent.Declaration
	addresses []string // the variables that may name its model's host
	// prepare writes its settings into its home, and returns further arguments and variables. They must switch off its own
	// shell, and have it ask before each of its other tools.
	prepare func(home, ownersHome string, spec agent.Spec, write func(name string, data []byte) error) (args, env []string, err error)

	npm, tested string                   // its package, and the version that the bridge is tested against
	stage       func(*trial.Trial) error // gives a trial its files, variables and stand-in

	stored      *regexp.Regexp // matches the files in its home that hold sessions
	transcripts string         // the pattern for those that retention removes
	// rebind lets it find a session in its home, whose working folder may have moved.
	rebind func(home *os.Root, session, dir string) error
}

var presets = map[string]preset{"gemini": gemini}

// Presets names the agents that need no declaring.
func Presets() []string { return slices.Sorted(maps.Keys(presets)) }

// Name implements agent.Engine.
func (e Engine) Name() string { return e.Choice.Name }

// known returns the engine's preset, if it has one, with what the owner has declared.
func (e Engine) known() preset {
	p, theirs := presets[e.Name()], e.Choice.Declaration
	if len(theirs.Command) > 0 {
		p.Command = theirs.Command
	}
	p.Hosts, p.Variables, p.Files = slices.Concat(p.Hosts, theirs.Hosts), slices.Concat(p.Variables, theirs.Variables), slices.Concat(p.Files, theirs.Files)
	p.Unconfined = theirs.Unconfined
	return p
}

// About implements agent.Engine.
func (e Engine) About() agent.About {
	p := e.known()
	about := p.About
	_, missing := e.find()
	about.Name, about.Title, about.Installed = e.Name(), cmp.Or(p.Title, e.Name()), missing == nil
	about.Lacks = []string{"extensions", "background", "steering", "compact", "models", "handoff", "terminals"}
	if p.prepare == nil {
		about.Lacks = append(about.Lacks, "asking", "private_login", "plan", "capture")
	} else if p.Unconfined { // see prepare
		about.Lacks = append(about.Lacks, "tools")
	}
	if p.Unconfined {
		about.Lacks = append(about.Lacks, "confinement")
	}
	return about
}

func (e Engine) find() (string, error) {
	command := e.known().Command
	if len(command) == 0 {
		return "", fault.New(agent.CodeNoEngine, "the engine %s has no command: declare one in the setting engines", e.Name())
	}
	path, err := proc.LookPath(command[0], e.Env)
	if err != nil {
		return "", fault.New(agent.CodeNotInstalled, "cannot find %s: %w", command[0], err)
	}
	return path, nil
}

// Variables implements agent.Configured. Many projects have keys of those names, so they count only if the agent is there.
func (e Engine) Variables([]string) []string {
	if !e.About().Installed {
		return nil
	}
	return e.known().Variables
}

// Models implements agent.Engine.
func (Engine) Models(context.Context, []string) ([]agent.Model, error) { return nil, nil }

// Start implements agent.Engine.
func (e Engine) Start(spec agent.Spec) (agent.Session, error) {
	s, err := e.start(spec)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (e Engine) start(spec agent.Spec) (*session, error) {
	program, err := e.find()
	if err != nil {
		return nil, err
	}
	// Its box has the folder, but no link that leads there, as a version manager puts on the PATH.
	program = filepath.Join(files.RealPath(filepath.Dir(program)), filepath.Base(program))
	if !spec.Profile.Reads { // its box lacks the working folder
		spec.Dir = spec.ReadDirs[0]
	}
	s := &session{engine: e, preset: e.known(), program: program, spec: spec, id: spec.Resume}
	s.life, s.close = context.WithCancel(context.Background())
	switch {
	case spec.Sandbox == nil && !s.Unconfined:
		err = errors.New("there is no sandbox on this computer to run it in")
	case s.prepare == nil && (!spec.Profile.Asks || !spec.Profile.Trusted):
		err = errors.New("it may run commands without asking, which this kind of run must not")
	}
	if err != nil {
		s.close()
		return nil, fault.New(agent.CodeUnsafe, "%s is refused: %w", e.Name(), err)
	}
	return s, nil
}

func (e Engine) folder(name string) string { return filepath.Join(e.State, "acp", name) }

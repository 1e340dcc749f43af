package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bridge/host/sys/fault"
)

// CodeNoEngine is the code of a Choice that names no engine, and CodeUnsafe that of an engine that cannot keep a profile.
const (
	CodeNoEngine = "no_engine"
	CodeUnsafe   = "unsafe"
)

// Choice picks an engine. The zero value picks the first that is installed.
type Choice struct {
	Name    string   `json:"name,omitempty" doc:"Such as claude or codex. By default the first that is installed."`
	Command []string `json:"command,omitempty" doc:"For an engine that the owner declares: the program and arguments that speak ACP."`
}

// About describes an engine.
type About struct {
	Name      string   `json:"name" doc:"What picks it."`
	Title     string   `json:"title" doc:"What people call it."`
	Installed bool     `json:"installed" doc:"Its program is there."`
	Lacks     []string `json:"lacks,omitempty" doc:"What it cannot do or guarantee, as codes."`
}

// Engines is all engines as one. The first is embedded, and its sessions go by their own ids. Those of any other start
// with its name and a colon, so a stored id always leads back to its engine.
type Engines struct {
	Engine
	Others  []Engine
	Declare func(Choice) Engine // makes one that the owner has declared
}

// Known returns the engines that need no declaring.
func (e Engines) Known() []Engine { return append([]Engine{e.Engine}, e.Others...) }

// Pick returns the chosen engine.
func (e Engines) Pick(c Choice) (Engine, error) {
	if len(c.Command) > 0 && e.Declare != nil && c.Name != "" && c.Name != e.Name() && !strings.Contains(c.Name, ":") {
		return e.Declare(c), nil
	}
	for _, engine := range e.Known() {
		if engine.Name() == c.Name || c.Name == "" && engine.About().Installed {
			return engine, nil
		}
	}
	if c.Name == "" {
		return e.Engine, nil // which says how to install it
	}
	return nil, fault.New(CodeNoEngine, "there is no engine %q", c.Name)
}

// Has reports whether the chosen engine can go on with a session.
func (e Engines) Has(c Choice, session string) bool {
	picked, err := e.Pick(c)
	owner, _ := e.Of(session)
	return err != nil || picked.Name() == owner.Name() // a mistaken name ends no conversation
}

// Of returns the engine of a session, and the id that it has there.
func (e Engines) Of(session string) (Engine, string) {
	name, id, found := strings.Cut(session, ":")
	if !found {
		return e.Engine, session
	} else if i := slices.IndexFunc(e.Others, func(other Engine) bool { return other.Name() == name }); i >= 0 {
		return e.Others[i], id
	} else if e.Declare != nil {
		return e.Declare(Choice{Name: name}), id
	}
	return e.Engine, session
}

func (e Engines) id(engine Engine, session string) string {
	if session == "" || engine.Name() == e.Name() {
		return session
	}
	return engine.Name() + ":" + session
}

// Start starts the engine that the spec has chosen. It begins afresh if the session to resume is another engine's.
func (e Engines) Start(spec Spec) (Session, error) {
	engine, err := e.Pick(spec.Engine)
	if err != nil {
		return nil, err
	}
	if owner, id := e.Of(spec.Resume); owner.Name() == engine.Name() {
		spec.Resume = id
	} else {
		spec.Resume, spec.Fork = "", false
	}
	spec.Rules = e.Rules
	session, err := engine.Start(spec)
	if err != nil {
		return nil, err
	}
	return named{session, func(id string) string { return e.id(engine, id) }}, nil
}

// named is a session whose id names its engine.
type named struct {
	Session
	full func(id string) string
}

func (s named) ID() string { return s.full(s.Session.ID()) }

func (s named) Turn(ctx context.Context, in Input) Result {
	result := s.Session.Turn(ctx, in)
	result.SessionID = s.full(result.SessionID)
	return result
}

// Rules gives the narrowest leave that any engine's rules do, since the owner's limits hold whichever agent runs.
func (e Engines) Rules(spec Spec) (Rules, error) {
	var all []Rules
	for _, engine := range e.Known() {
		rules, err := engine.Rules(spec)
		if err != nil {
			return nil, err
		}
		all = append(all, rules)
	}
	return func(action, target string) Leave {
		leave := Free
		for _, rules := range all {
			leave = min(leave, rules(action, target))
		}
		return leave
	}, nil
}

// Commands lists those of the engine that the spec has chosen.
func (e Engines) Commands(spec Spec) []Command {
	if engine, err := e.Pick(spec.Engine); err == nil {
		return engine.Commands(spec)
	}
	return nil
}

// Heard implements Engine.
func (e Engines) Heard(session, message string) bool {
	engine, id := e.Of(session)
	return engine.Heard(id, message)
}

// LastAnswer implements Engine.
func (e Engines) LastAnswer(session string) string {
	engine, id := e.Of(session)
	return engine.LastAnswer(id)
}

// ResumeCommand implements Engine.
func (e Engines) ResumeCommand(dir, session string) string {
	engine, id := e.Of(session)
	return engine.ResumeCommand(dir, id)
}

// Extensions implements Engine.
func (e Engines) Extensions() (paths []string) {
	for _, engine := range e.Known() {
		paths = append(paths, engine.Extensions()...)
	}
	return paths
}

// Resumable implements Engine.
func (e Engines) Resumable(dir string, limit int) (all []Resumable, err error) {
	for _, engine := range e.Known() {
		found, failed := engine.Resumable(dir, limit)
		for _, session := range found {
			session.ID = e.id(engine, session.ID)
			all = append(all, session)
		}
		err = cmp.Or(err, failed)
	}
	slices.SortStableFunc(all, func(a, b Resumable) int { return b.LastActivity.Compare(a.LastActivity) })
	return all[:min(limit, len(all))], err
}

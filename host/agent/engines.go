package agent

import (
	"cmp"
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"bridge/host/agent/usage"
	"bridge/host/sys/fault"
)

// CodeNoEngine is the code of a Choice that names no engine, and CodeUnsafe that of an engine that cannot keep a profile.
const (
	CodeNoEngine = "no_engine"
	CodeUnsafe   = "unsafe"
)

// Choice picks an engine. The zero value picks the first that is installed.
type Choice struct {
	Name string `json:"name,omitempty" doc:"Such as claude or codex. By default the first that is installed."`
	Declaration
}

// Declaration is what the owner says of an agent that speaks ACP.
type Declaration struct {
	Command    []string `json:"command,omitempty" doc:"The program and arguments that speak ACP. A preset has its own."`
	Hosts      []string `json:"hosts,omitempty" doc:"What it must reach, such as its model's API."`
	Variables  []string `json:"variables,omitempty" doc:"The names of the variables that it needs, such as its key's."`
	Files      []string `json:"files,omitempty" doc:"The files in your home folder that it needs a copy of, such as its login."`
	Unconfined bool     `json:"unconfined,omitempty" doc:"Lets it run where it cannot be held to its profile."`
}

// About describes an engine.
type About struct {
	Name      string   `json:"name" doc:"What picks it."`
	Title     string   `json:"title" doc:"What people call it."`
	Installed bool     `json:"installed" doc:"Its program is there."`
	Install   string   `json:"install,omitempty" doc:"The command that installs it."`
	Login     string   `json:"login,omitempty" doc:"The command that logs it in."`
	Variable  string   `json:"variable,omitempty" doc:"The variable in .env that names its program."`
	Lacks     []string `json:"lacks,omitempty" doc:"What it cannot do or guarantee, as codes."`
}

// Engines is all engines as one. The first is embedded, and its sessions go by their own ids. Those of any other start
// with its name and a colon, so a stored id always leads back to its engine.
type Engines struct {
	Engine
	Others  []Engine
	Declare func(Choice) Engine // makes one that the owner has declared, or changed a preset's declaration for
}

var engineName = regexp.MustCompile(`^[\w-]{1,40}$`)

// Known returns the engines that need no declaring.
func (e Engines) Known() []Engine { return append([]Engine{e.Engine}, e.Others...) }

// Pick returns the chosen engine.
func (e Engines) Pick(c Choice) (Engine, error) {
	if !reflect.ValueOf(c.Declaration).IsZero() && e.Declare != nil && c.Name != e.Name() && engineName.MatchString(c.Name) {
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

// Prefix returns what the ids of the chosen engine's sessions start with, and the names of its quota's windows.
func (e Engines) Prefix(c Choice) string {
	if engine, err := e.Pick(c); err == nil && engine.Name() != e.Name() {
		return engine.Name() + ":"
	}
	return ""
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
	if tell := in.OnSession; tell != nil {
		in.OnSession = func(id string) { tell(s.full(id)) }
	}
	result := s.Session.Turn(ctx, in)
	result.SessionID = s.full(result.SessionID)
	for i := range result.Limits {
		result.Limits[i].Window = s.full(result.Limits[i].Window) // each engine has a quota of its own
	}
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

// Count adds up the tokens of all engines.
func (e Engines) Count(ctx context.Context, opts usage.Options) (*usage.Report, error) {
	for _, engine := range e.Others {
		opts.Sources = append(opts.Sources, engine.Transcripts()...)
	}
	if counter, ok := e.Engine.(Counter); ok {
		return counter.Count(ctx, opts)
	}
	return &usage.Report{}, nil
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

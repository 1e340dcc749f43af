// Package codex is the engine for Codex, which it drives through `codex app-server`.
//
// Codex gets a private home, and none of the owner's or a repository's configuration but the model and its provider. Its
// own shell is off, because a request to leave its sandbox looks like any other. It has the toolkit's instead, and asks
// before each patch.
package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/BurntSushi/toml"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

type object = toolkit.Object

// Engine implements agent.Engine.
type Engine struct {
	agent.Plain
	Executable string   // a path, or a name on the PATH; empty means "codex"
	Env        []string // says where the owner's settings and sessions are
	State      string   // the bridge's state folder
}

// Name implements agent.Engine.
func (Engine) Name() string { return "codex" }

// About implements agent.Engine.
func (e Engine) About() agent.About {
	_, missing := e.find()
	return agent.About{
		Name: e.Name(), Title: "Codex", Installed: missing == nil, Install: "npm install -g @openai/codex", Login: "codex login", Variable: "BRIDGE_CODEX",
		Lacks: []string{"extensions", "background", "fetch", "terminals"},
	}
}

func (e Engine) find() (string, error) {
	path, err := proc.LookPath(cmp.Or(e.Executable, "codex"), e.Env)
	if err != nil {
		return "", fault.New(agent.CodeNotInstalled, "cannot find Codex: install it, or set BRIDGE_CODEX to its path (%w)", err)
	}
	return path, nil
}

// owners is the owner's own CODEX_HOME, and private the one that our sessions get.
func (e Engine) owners() string {
	return cmp.Or(proc.Getenv(e.Env, "CODEX_HOME"), filepath.Join(cmp.Or(proc.Getenv(e.Env, "HOME"), proc.Getenv(e.Env, "USERPROFILE")), ".codex"))
}

func (e Engine) private() string { return filepath.Join(e.State, "codex") }

// Extensions implements agent.Engine.
func (e Engine) Extensions() []string { return []string{e.owners()} }

// Start implements agent.Engine.
func (e Engine) Start(spec agent.Spec) (agent.Session, error) { return e.start(&session{spec: spec}) }

func (e Engine) start(s *session) (agent.Session, error) {
	spec := s.spec
	spec.Hidden = append(slices.Clone(spec.Hidden), filepath.Join(e.owners(), "auth.json"), filepath.Join(e.owners(), "sessions"))
	if spec.Profile.Asks && !spec.Profile.Extensions { // or a $name would bring in one of the owner's skills
		spec.Env = append(slices.Clone(spec.Env), "HOME="+e.private(), "USERPROFILE="+e.private())
	}
	if s.engine, s.spec = e, spec; !spec.Fork {
		s.id = spec.Resume
	}
	if err := s.heedVerdict(); err != nil {
		return nil, err
	}
	server, err := e.spawn(spec.Env, spec.Registry, s.handle)
	if err != nil {
		return nil, err
	}
	s.server = server
	return s, nil
}

// Models implements agent.Engine.
func (e Engine) Models(ctx context.Context, env []string) (models []agent.Model, err error) {
	config, err := e.carried()
	if err != nil {
		return nil, err
	}
	s, err := e.spawn(env, nil, nil)
	if err != nil {
		return nil, err
	}
	defer s.stop()
	listed, err := s.call(ctx, "model/list", object{})
	for _, m := range listed.Get("data.#(hidden!=true)#").Array() {
		model := agent.Model{Name: m.Get("id").Str, Default: m.Get("id").Str == config["model"] || config["model"] == nil && m.Get("isDefault").Bool()}
		for _, level := range m.Get("supportedReasoningEfforts.#.reasoningEffort").Array() {
			model.Efforts = append(model.Efforts, level.Str)
		}
		models = append(models, model)
	}
	return models, err
}

// carried returns those of the owner's settings that choose the model and its provider.
func (e Engine) carried() (object, error) {
	path, theirs, config := filepath.Join(e.owners(), "config.toml"), object{}, object{}
	text, err := files.ReadText(path, 8<<20)
	if err == nil {
		_, err = toml.Decode(text, &theirs)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s, which names the model: %w", path, err)
	}
	for _, key := range []string{
		"model", "model_provider", "model_providers", "model_reasoning_effort", "model_verbosity", "model_context_window",
		"model_auto_compact_token_limit", "service_tier", "openai_base_url", "chatgpt_base_url", "personality",
	} {
		if value, set := theirs[key]; set {
			config[key] = value
		}
	}
	return config, nil
}

// shareLogin links the owner's login into the private home. Codex renews it through the link, so both stay logged in.
func (e Engine) shareLogin() error {
	theirs, ours := filepath.Join(e.owners(), "auth.json"), filepath.Join(e.private(), "auth.json")
	if err := os.MkdirAll(e.private(), 0o700); err != nil || files.Same(theirs, ours) {
		return err
	} else if _ = os.Remove(ours); !files.Exists(theirs) {
		return nil // a key may come from a variable
	}
	link := map[bool]func(_, _ string) error{true: os.Link, false: os.Symlink}[runtime.GOOS == "windows"] // where only those need no privilege
	if err := link(theirs, ours); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

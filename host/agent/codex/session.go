package codex

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// patience is how long Codex gets to end an interrupted turn, or to show that it is not frozen.
const patience = 3 * time.Second

var stale = regexp.MustCompile(`no rollout found|invalid (session|thread) id`)

// session implements agent.Session. It opens its thread at the first turn.
type session struct {
	engine  Engine
	spec    agent.Spec
	onTrial bool

	turns   sync.Mutex // held for a turn, and guards the rest of this group
	open    bool       // the server has the thread
	model   string
	careful bool // its version is doubted, so its own sandbox lets it write nothing and ours asks for each command

	mu     sync.Mutex
	id     string
	server *server
	turn   *turn
	closed bool
}

// ID implements agent.Session.
func (s *session) ID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

func (s *session) current() (*server, *turn, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.server, s.turn, s.closed
}

// Responds implements agent.Session.
func (s *session) Responds() bool {
	server, _, _ := s.current()
	defer time.AfterFunc(2*patience, server.stop).Stop()
	_, err := server.call(context.Background(), "thread/loaded/list", object{})
	return err == nil
}

// Close implements agent.Session.
func (s *session) Close() {
	s.mu.Lock()
	s.closed = true
	server := s.server
	s.mu.Unlock()
	server.stop()
	s.turns.Lock() // a turn ends with its process
	defer s.turns.Unlock()
	s.open = false
}

func (s *session) handle(method string, params gjson.Result) (any, error) {
	if _, t, _ := s.current(); t != nil {
		return t.handle(method, params)
	}
	return nil, errors.New("no turn is going")
}

// Turn implements agent.Session.
func (s *session) Turn(ctx context.Context, in agent.Input) agent.Result {
	s.turns.Lock()
	defer s.turns.Unlock()
	if in.Listen != nil || in.Servers {
		return agent.Result{SessionID: s.ID()} // it has neither background work nor servers
	}
	if server, _, closed := s.current(); !server.alive() && !closed {
		if err := s.heedVerdict(); err != nil {
			return toolkit.Failure(err)
		}
	}
	result := toolkit.Run(ctx, s.spec, in, func(kit *toolkit.Turn) agent.Result {
		server, thread, err := s.thread(kit)
		if err != nil {
			return toolkit.Failure(err)
		}
		t := newTurn(kit, server, thread, s.engine.owners())
		s.set(func() { s.turn = t })
		defer s.set(func() { s.turn = nil })
		result := t.take(kit.Instructions(filepath.Join(s.engine.owners(), "AGENTS.md")))
		result.SessionID, result.Model = thread, s.model
		return result
	})
	if _, _, closed := s.current(); closed && result.Code == agent.CodeKilled {
		result.Code, result.Detail = agent.CodeStopped, ""
	}
	return result
}

func (s *session) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// thread returns a server that has the session's thread open, and the thread's id.
func (s *session) thread(kit *toolkit.Turn) (_ *server, id string, err error) {
	s.set(func() {
		if !s.server.alive() && !s.closed {
			var fresh *server
			if fresh, err = s.engine.spawn(s.spec.Env, s.spec.Registry, s.handle); err == nil {
				s.server, s.open = fresh, false
			}
		}
	})
	server, _, _ := s.current()
	if id = s.ID(); err != nil || s.open {
		return server, id, err
	}
	params, err := s.settings()
	if id == "" && s.spec.Fork && err == nil {
		id, err = s.engine.borrow(s.spec.Resume, s.tools())
	}
	method := "thread/resume"
	if id == "" {
		method, params["dynamicTools"] = "thread/start", s.tools()
	} else {
		params["threadId"], params["excludeTurns"] = id, true
	}
	if err != nil {
		return nil, "", err
	}
	opened, err := server.call(kit, method, params)
	if err != nil && stale.MatchString(err.Error()) {
		return nil, "", fault.New(agent.CodeStaleResume, "%w", err)
	} else if err != nil {
		return nil, "", err
	}
	id, s.model, s.open = opened.Get("thread.id").Str, opened.Get("model").Str, true
	s.set(func() { s.id = id })
	kit.Began(id)
	return server, id, nil
}

func (s *session) tools() []object {
	tools := slices.DeleteFunc(toolkit.Tools(s.spec), func(tool object) bool { return tool["name"] == toolkit.ToolAsk })
	for _, tool := range tools {
		tool["type"] = "function"
	}
	return tools
}

// settings are those of the thread, which must be given again at each resume.
func (s *session) settings() (object, error) {
	config, err := s.engine.carried()
	if err != nil {
		return object{}, err
	}
	program, err := s.engine.find()
	spec, dir := s.spec, files.RealPath(s.spec.Dir)
	// Codex would trust a folder that it may write, and then obey the configuration that it finds there.
	projects := object{}
	for _, at := range []string{spec.Dir, dir, spec.Project()} {
		for ; projects[at] == nil; at = filepath.Dir(at) {
			projects[at] = object{"trust_level": "untrusted"}
		}
	}
	reach := object{":minimal": "read", toolkit.Installation(program): "read"}
	if spec.Profile.Edits != agent.Never && !s.careful {
		reach[dir] = "write"
	}
	config["projects"], config["permissions"] = projects, object{"bridge": object{"filesystem": reach}}
	if spec.Profile.Files { // it cannot read what Codex would cut from a long result
		config["tool_output_token_limit"] = 200_000
	}
	// A live search can open any address, and so carry data away.
	config["web_search"] = map[bool]string{true: "cached", false: "disabled"}[spec.Profile.Trusted]
	for key, chosen := range map[string]string{"model": spec.Model, "model_reasoning_effort": spec.Effort} {
		if chosen != "" && chosen != "default" {
			config[key] = chosen
		}
	}
	return object{"cwd": dir, "approvalPolicy": "untrusted", "approvalsReviewer": "user", "permissions": "bridge", "config": config}, err
}

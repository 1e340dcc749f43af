package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

type object = toolkit.Object

// session implements agent.Session.
type session struct {
	preset
	engine  Engine
	program string
	spec    agent.Spec
	life    context.Context
	close   func()
	onTrial bool

	turns   sync.Mutex
	careful bool // its version is doubted, so its own process can write nothing of the project, and each command asks

	mu sync.Mutex
	id string
}

// ID implements agent.Session.
func (s *session) ID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

// Responds implements agent.Session.
func (s *session) Responds() bool { return true }

// Close implements agent.Session.
func (s *session) Close() {
	s.close()
	s.turns.Lock() // for a turn to end
	defer s.turns.Unlock()
	if !s.spec.Profile.Reads { // its folder is this run's alone, so no other would use the home or its copy of the login
		_ = os.RemoveAll(s.home())
	}
}

// Turn implements agent.Session.
func (s *session) Turn(ctx context.Context, in agent.Input) agent.Result {
	s.turns.Lock()
	defer s.turns.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	switch {
	case in.Listen != nil || in.Servers:
		return agent.Result{SessionID: s.ID()}
	case in.Command:
		return agent.Result{Code: agent.CodeFailed, Detail: s.engine.Name() + " cannot be given commands such as /compact"}
	case in.Plan && s.prepare == nil:
		return agent.Result{Code: agent.CodeUnsafe, Detail: s.engine.Name() + " cannot be kept from changing files while it plans"}
	}
	if err := s.heedVerdict(); err != nil {
		return toolkit.Failure(err)
	}
	return toolkit.Run(ctx, s.spec, in, func(kit *toolkit.Turn) agent.Result {
		p, err := s.start(kit)
		if err != nil {
			return toolkit.Failure(err)
		}
		defer p.stop()
		t := &turn{Turn: kit, session: s, process: p}
		t.conn = acp.NewConnection(t.handle, p.input, p.output)
		t.conn.SetLogger(slog.New(slog.DiscardHandler))
		return t.take()
	})
}

// turn is the state of one message being answered.
type turn struct {
	*toolkit.Turn
	session *session
	process *process
	conn    *acp.Connection

	mu       sync.Mutex
	prompted bool     // what comes before is the replay of a session
	texts    []string // between its tool calls
	shown    int
	used     int64 // the tokens of its requests so far, as far as it tells
	context  int   // see agent.Result
}

func (t *turn) call(method string, params object) (gjson.Result, error) {
	result, err := acp.SendRequest[json.RawMessage](t.conn, t, method, params)
	refused, _ := errors.AsType[*acp.RequestError](err)
	select {
	case <-t.conn.Done():
		t.process.tree.Stop(0)
		return gjson.Result{}, fault.New(agent.CodeKilled, "%s", cmp.Or(strings.TrimSpace(t.process.stderr.Last(2000)), "it exited"))
	default:
	}
	if refused == nil || t.Err() != nil {
		return gjson.ParseBytes(result), err
	}
	code := map[int]string{
		-32000: agent.CodeLogin, http.StatusUnauthorized: agent.CodeLogin, http.StatusBadRequest: agent.CodeRejected,
		http.StatusTooManyRequests: agent.CodeUsageLimit, http.StatusServiceUnavailable: agent.CodeOverloaded,
	}[refused.Code]
	if code == "" && strings.HasPrefix(method, "session/") && method != "session/new" && method != "session/prompt" {
		code = agent.CodeStaleResume
	}
	return gjson.Result{}, fault.New(cmp.Or(code, agent.CodeFailed), "%.1500s", strings.TrimSpace(refused.Message+" "+string(refused.Data)))
}

// open returns the id of the session, once the agent has it, and the model if the agent names one.
func (t *turn) open() (id, model string, err error) {
	hello, err := t.call("initialize", object{"protocolVersion": acp.ProtocolVersionNumber, "clientCapabilities": object{}})
	if err != nil {
		return "", "", err
	}
	method, params := "session/new", object{"cwd": files.RealPath(t.Spec.Dir), "mcpServers": []object{t.process.server}}
	if t.session.prepare != nil { // its settings name our server, since the protocol cannot give that a longer timeout
		params["mcpServers"] = []object{}
	}
	id = t.session.ID()
	if _, own := splitID(id); id != "" {
		if method, params["sessionId"] = "session/load", own; hello.Get("agentCapabilities.sessionCapabilities.resume").IsObject() {
			method = "session/resume"
		}
	}
	opened, err := t.call(method, params)
	if err != nil {
		return "", "", err
	}
	id = cmp.Or(id, t.session.homeKey()+"."+opened.Get("sessionId").Str)
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	t.session.id = id
	t.Began(id)
	return id, cmp.Or(opened.Get("models.currentModelId").Str, t.Spec.Model, t.session.engine.Name()), nil
}

func (t *turn) take() (result agent.Result) {
	id, model, err := t.open()
	if err != nil {
		return toolkit.Failure(err)
	}
	// The protocol has no system prompt. Something always goes first, since a text that starts with / would be a command.
	journal, lead := t.session.engine.journal(id), "[bridge]\n"
	if instructions := t.Instructions(""); journal.instructs(instructions) {
		lead += t.Spec.Texts["instructions"] + "\n" + instructions + "\n" + t.Spec.Texts["message"] + "\n"
	}
	t.mu.Lock()
	t.prompted = true
	t.mu.Unlock()
	if t.session.prepare != nil { // only a preset is sure to ask before each tool
		t.Ended(agent.Unasked)
	}
	_, own := splitID(id)
	end, err := t.call("session/prompt", object{"sessionId": own, "prompt": []object{{"type": "text", "text": lead}, {"type": "text", "text": t.Prompt()}}})
	if err != nil {
		result = toolkit.Failure(err)
	} else if reason := end.Get("stopReason").Str; reason != "end_turn" {
		result.Code, result.Detail = agent.CodeFailed, "the agent ended its turn as "+reason
	}
	if result.Code == agent.CodeUsageLimit {
		result.ResetsAt = resetIn(result.Detail)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// Where the agent chooses the model, only the end says which it took.
	took := end.Get("_meta.quota.model_usage.@reverse.0.model").Str
	result.SessionID, result.Model, result.Context, result.Usage = id, cmp.Or(took, model), t.context, usageOf(end.Get("usage"))
	if result.Usage == (agent.Usage{}) { // a turn that broke off is not free
		result.Usage.Input = t.used
	}
	journal.add(t.session, result, err == nil)
	// One line before a tool only announces it.
	last := len(t.texts) - 1
	for i, text := range t.texts {
		if text = strings.TrimSpace(text); text != "" && (i == last || strings.Contains(text, "\n") || i == last-1 && strings.TrimSpace(t.texts[last]) == "") {
			result.Text = strings.TrimSpace(result.Text + "\n\n" + text)
		}
	}
	return result
}

func usageOf(used gjson.Result) agent.Usage {
	u := agent.Usage{
		Input: used.Get("inputTokens").Int(), Output: used.Get("outputTokens").Int(),
		CacheRead: used.Get("cachedReadTokens").Int(), CacheWrite: used.Get("cachedWriteTokens").Int(),
	}
	if used.Get("totalTokens").Int() < u.Input+u.Output+u.CacheRead { // some count those as input too
		u.Input = max(0, u.Input-u.CacheRead)
	}
	u.Output += used.Get("thoughtTokens").Int() // they are paid for as that
	return u
}

var resetPhrase = regexp.MustCompile(`(?i)(?:reset|retry) (?:after|in) ((?:[\d.]+(?:ms|[hms]))+)`)

// resetIn returns when a limit resets, if its error says so. The protocol has no field for that.
func resetIn(message string) (at time.Time) {
	if match := resetPhrase.FindStringSubmatch(message); match != nil {
		if wait, err := time.ParseDuration(match[1]); err == nil {
			return time.Now().Add(wait).Round(0)
		}
	}
	return at
}

func (t *turn) handle(_ context.Context, method string, raw json.RawMessage) (any, *acp.RequestError) {
	t.Post(func() {})
	switch params := gjson.ParseBytes(raw); method {
	case acp.ClientMethodSessionUpdate:
		t.observe(params.Get("update"))
		return nil, nil
	case acp.ClientMethodSessionRequestPermission:
		kind := "reject_once"
		if call := params.Get("toolCall"); t.permit(call) == nil {
			if kind = "allow_once"; actions[call.Get("kind").Str] != agent.Read {
				t.Runs(call.Get("toolCallId").Str)
			}
		}
		if option := params.Get(`options.#(kind=="` + kind + `").optionId`); option.Exists() {
			return object{"outcome": object{"outcome": "selected", "optionId": option.Str}}, nil
		}
		return object{"outcome": object{"outcome": "cancelled"}}, nil
	}
	return nil, acp.NewMethodNotFound(method)
}

var actions = map[string]string{
	"read": agent.Read, "search": agent.Read, "edit": agent.Edit, "delete": agent.Edit, "move": agent.Edit, "execute": agent.Shell, "fetch": agent.Fetch,
}

func (t *turn) observe(update gjson.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch kind := update.Get("sessionUpdate").Str; {
	case !t.prompted:
	case kind == "agent_message_chunk":
		if len(t.texts) == 0 {
			t.texts = []string{""}
		}
		text := &t.texts[len(t.texts)-1]
		// An event holds the whole text, so one for each piece would cost the square of its length.
		if *text += update.Get("content.text").Str; len(*text)-t.shown > len(*text)/200 {
			t.shown = len(*text)
			t.Emit(agent.Event{Kind: "text", Text: *text})
		}
	case kind == "tool_call" || kind == "tool_call_update":
		if len(t.texts) > 0 && t.texts[len(t.texts)-1] != "" {
			t.texts, t.shown = append(t.texts, ""), 0
		}
		if status := update.Get("status").Str; status == "completed" || status == "failed" {
			t.Ended(update.Get("toolCallId").Str)
		}
		if action := actions[update.Get("kind").Str]; kind == "tool_call" && action != "" {
			t.Emit(agent.Event{Kind: "tool", Action: action, Tool: update.Get("kind").Str, Detail: update.Get("title").Str})
		}
	case kind == "usage_update":
		if t.used += update.Get("used").Int(); update.Get("size").Int() > 0 {
			t.context = int(min(100, max(1, 100*update.Get("used").Int()/update.Get("size").Int())))
		}
	case kind == "plan":
		event := agent.Event{Kind: "todo"}
		for _, entry := range update.Get("entries").Array() {
			state := map[string]string{"in_progress": "doing", "completed": "done"}[entry.Get("status").Str]
			event.Todo = append(event.Todo, agent.Todo{Text: entry.Get("content").Str, State: cmp.Or(state, "open")})
		}
		t.Emit(event)
	}
}

// permit decides one of the agent's own tools.
func (t *turn) permit(call gjson.Result) error {
	kind, title, boxed := cmp.Or(call.Get("kind").Str, "other"), call.Get("title").Str, t.Spec.Sandbox != nil && !t.session.Unconfined
	var paths, diffs []string
	for _, path := range slices.Concat(call.Get("locations.#.path").Array(), call.Get(`content.#(type=="diff")#.path`).Array()) {
		paths = append(paths, path.Str)
	}
	for _, change := range call.Get(`content.#(type=="diff")#`).Array() {
		diffs = append(diffs, strings.TrimPrefix(udiff.Unified("a", "b", change.Get("oldText").Str, change.Get("newText").Str), "--- a\n+++ b\n"))
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	r, leave, rule := agent.Request{Kind: "tool", Action: cmp.Or(actions[kind], agent.Tool), Tool: kind, Subject: title, Detail: call.Get("rawInput").Raw}, agent.Asked, agent.Free
	switch {
	case kind == "think":
		return nil
	case r.Action == agent.Edit:
		return t.Edit(kind, paths, strings.Join(diffs, "\n"), t.session.engine.folder("homes"))
	case r.Action == agent.Read && paths != nil:
		for _, path := range paths {
			if err := t.Read(kind, path); err != nil {
				return err
			}
		}
		return nil
	case r.Action == agent.Read && boxed && t.Spec.Profile.Trusted: // a search of the box or of the web
		t.Input.Grants.Lapse()
		leave = agent.Free
	case r.Action == agent.Shell:
		r = toolkit.CommandRequest(kind, cmp.Or(call.Get("rawInput.command").Str, title))
		if rule = t.Rules(agent.Shell, r.Subject); boxed && t.Spec.Profile.Trusted {
			r.Sandbox, r.Grant, leave = agent.Inside, "", agent.Free
		}
	case r.Action == agent.Tool && t.session.prepare == nil && slices.ContainsFunc(toolkit.Tools(t.Spec), func(tool object) bool {
		return strings.Contains(title, toolkit.ServerName) && strings.Contains(title, tool["name"].(string))
	}) && boxed:
		return nil // ours decide for themselves
	}
	t.Announce(r.Action, kind, r.Subject)
	_, err := t.Decide(t, r, leave, rule)
	return err
}

package claude

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/sys/backoff"
)

// maxText is more than any model's context holds.
const maxText = 8 << 20

// turn is the state of one message being answered.
type turn struct {
	p     *Process
	child *child
	in    agent.Input
	id    string // of the message, if it is the first of its process
	report

	heard    bool // the process has printed something
	done     bool
	skilled  bool // a skill has been called
	deadline *backoff.Timer
	fetches  map[string]agent.Grant // the web calls under way, by tool use id
}

// Turn implements agent.Session. A child that has ended or gone deaf since its last turn is replaced, and so is one
// whose settings have changed.
func (p *Process) Turn(ctx context.Context, in agent.Input) agent.Result {
	p.turns.Lock()
	defer p.turns.Unlock()
	if err := p.configure(); err != nil {
		return agent.Result{Code: agent.CodeFailed, Detail: err.Error()}
	}
	t := p.attempt(ctx, in)
	lost := !t.heard && p.warm && (t.result.Code == agent.CodeStalled || t.result.Code == agent.CodeKilled)
	if lost && p.respawn() == nil {
		t = p.attempt(ctx, in)
	}
	p.warm = p.warm || t.heard
	if t.result.Code == agent.CodeKilled && p.closed.Load() {
		t.fail(agent.CodeStopped, "")
	}
	switch t.result.Code {
	case agent.CodeStaleResume:
		p.resumable = false
		t.child.stop(p.patience.exit)
	case agent.CodeLogin:
		t.child.stop(p.patience.exit) // only a new process is sure to see a new login
	}
	if p.resumable {
		t.result.SessionID = p.id
	}
	t.result.Text = t.answer()
	t.result.Overage = t.child.overage && t.result.Usage != agent.Usage{}
	return t.result
}

func (p *Process) attempt(ctx context.Context, in agent.Input) *turn {
	t := &turn{p: p, child: p.child.Load(), in: in, report: newReport(in.OnEvent), fetches: map[string]agent.Grant{}}
	if ctx.Err() != nil {
		t.fail(agent.CodeStopped, "")
		return t
	}
	if len(in.Text) > maxText {
		t.fail(agent.CodeTooLong, "the message is over 8 MB")
		return t
	}
	for ok := p.warm; ok; { // what came after the last result is not this turn's
		_, ok = t.child.out.take()
	}
	line := object{"type": "user", "client_composed": !in.Command, "message": object{"role": "user", "content": in.Text}}
	if !p.warm { // only a new process begins a turn by itself, and an id costs more output
		t.id = uuid.NewString()
		line["uuid"] = t.id
	}
	t.child.send(line)
	t.follow(ctx)
	return t
}

// follow handles output until the turn ends.
func (t *turn) follow(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	t.deadline = backoff.NewTimer(time.Hour)
	defer t.deadline.Stop()
	t.rearm()
	for !t.done && t.result.Code == "" {
		select {
		case <-t.child.out.ready:
			t.next(ctx)
		case <-t.child.alive.Done():
			if !t.next(ctx) {
				t.fail(agent.CodeKilled, t.child.epitaph())
				return
			}
		case <-ctx.Done():
			t.fail(agent.CodeStopped, "")
		case <-t.deadline.C:
			if !t.next(ctx) {
				t.fail(agent.CodeStalled, "")
				t.child.stop(t.p.patience.exit)
				return
			}
		case <-ticker.C:
			if t.in.OnTick != nil {
				t.in.OnTick()
			}
		}
	}
	if !t.done {
		t.abort()
	}
	if ctx.Err() != nil { // also when the answer came in the same moment
		t.sweep()
	}
}

// sweep ends what a cancelled turn started. While the process lives, a command that keeps starting others can leave
// one behind, so after any use of a tool the process goes too, and the next turn resumes its session.
func (t *turn) sweep() {
	t.child.tree.KillDescendants()
	if t.usedTool {
		t.child.stop(t.p.patience.exit)
	}
}

// rearm starts the wait for the next line.
func (t *turn) rearm() {
	switch {
	case t.p.warm && !t.heard:
		t.deadline.Reset(t.p.patience.message)
	case t.in.Stall > 0:
		t.deadline.Reset(t.in.Stall + t.allowance())
	default:
		t.deadline.Stop()
	}
}

// abort interrupts the turn, whose code is already set, and ends the process if it does not obey.
func (t *turn) abort() {
	code, detail := t.result.Code, t.result.Detail
	t.emit = func(agent.Event) {}
	t.child.interrupt()
	giveUp := time.NewTimer(t.p.patience.interrupt)
	defer giveUp.Stop()
	for !t.done {
		select {
		case <-t.child.out.ready:
			// An interrupt that arrives before the turn has begun is lost.
			if m, ok := t.child.out.take(); ok && t.observe(m) {
				t.child.interrupt()
			}
			continue
		case <-t.child.alive.Done():
		case <-giveUp.C:
		}
		t.child.stop(t.p.patience.exit)
		break
	}
	t.fail(code, detail)
}

// next handles one line, if there is one.
func (t *turn) next(ctx context.Context) bool {
	m, ok := t.child.out.take()
	if !ok {
		return false
	}
	if t.observe(m); m.kind == "control_request" {
		t.respond(ctx, m)
	}
	t.rearm()
	return true
}

// observe records a line, and reports whether it begins the turn.
func (t *turn) observe(m message) (begins bool) {
	t.heard = true
	switch m.kind {
	case "system":
		begins = t.system(m)
		t.p.resumable = t.p.resumable || begins
	case "stream_event":
		t.stream(m)
	case "assistant":
		t.assistant(m)
	case "user":
		for _, id := range m.Get("message.content.#.tool_use_id").Array() {
			delete(t.commands, id.Str)
			if source, ok := t.fetches[id.Str]; ok {
				t.in.Grants.Lapse(source)
			}
		}
	case "rate_limit_event":
		t.child.overage = t.limits(m.Get("rate_limit_info"))
	case "result":
		if t.done = t.endsWith(m); t.done {
			t.finish(m)
		} else {
			t.blocks, t.last, t.leads = nil, "", false
		}
	}
	return begins
}

// endsWith reports whether a result is this turn's. Claude Code also begins turns by itself, as when a continued
// session had work in the background. Their results name an origin, and list the message only if it joined them.
func (t *turn) endsWith(result message) bool {
	origin := result.Get("origin.kind").Str
	return origin == "" || origin == "human" ||
		slices.ContainsFunc(result.Get("user_message_uuids").Array(), func(id gjson.Result) bool { return id.Str == t.id })
}

// respond answers a request of the process.
func (t *turn) respond(ctx context.Context, m message) {
	id, request := m.Get("request_id").Str, m.Get("request")
	defer t.child.closeRequest(id)
	response := object{"subtype": "error", "request_id": id, "error": "unsupported request"}
	switch request.Get("subtype").Str {
	case "hook_callback":
		response = object{"subtype": "success", "request_id": id, "response": t.guard(request.Get("input"))}
	case "can_use_tool":
		open, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(m.open, cancel)()
		if m.open.Err() != nil || ctx.Err() != nil {
			return
		}
		response = object{"subtype": "success", "request_id": id, "response": t.permit(open, request)}
		if open.Err() != nil {
			return // a denial now would let the model go on before the interrupt lands
		}
	}
	t.child.send(object{"type": "control_response", "response": response})
}

// permit decides a tool call: by the profile, else by a standing grant, else by asking. An ask rule outranks
// what the first two allow.
func (t *turn) permit(ctx context.Context, request gjson.Result) object {
	input := request.Get("input")
	r := describe(request.Get("tool_name").Str, input)
	scope := agent.Grant{Action: r.Action, Scope: r.Grant}
	ruled := t.p.ruled(r, request)
	if ruled {
		r.Grant = ""
	}
	d, settled := t.p.settle(r, ruled)
	switch {
	case settled:
	case !ruled && t.in.Grants.Covers(t.p.spec.Profile, r):
		d.Allow = true
	case t.in.OnRequest != nil:
		if d = t.in.OnRequest(ctx, r); ctx.Err() == nil {
			t.in.Grants.Add(r, d)
		}
	}
	if d.Allow && r.Action == agent.Fetch {
		// Now, in case the turn is cut short, and again with the result, for what is granted meanwhile.
		t.in.Grants.Lapse(scope)
		t.fetches[request.Get("tool_use_id").Str] = scope
	}
	d.Message = cmp.Or(d.Message, t.in.Denial)
	return verdictOf(r, input, d)
}

package claude

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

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
	report

	id       string          // of the message
	open     map[string]bool // the ids of the messages that have yet to be answered
	searches map[string]bool // the ids of its web searches
	hooks    int             // how many of the owner's and the project's run
	heard    bool            // the process has printed something
	working  bool            // the model is at work on an answer
	answered bool            // every message has its answer, and only background work is waited for
	done     bool
	deadline *backoff.Timer
}

// Turn implements agent.Session. A child that has ended or gone deaf since its last turn is replaced, and so is one
// whose settings have changed.
func (p *Process) Turn(ctx context.Context, in agent.Input) agent.Result {
	p.turns.Lock()
	defer p.turns.Unlock()
	if in.Listen == nil {
		// A host stays open for as long as the child lives, so one that is not granted takes a new child.
		c := p.child.Load()
		lapsed := !c.busy() && slices.ContainsFunc(c.hosts, func(name string) bool {
			return !in.Grants.Covers(agent.Request{Action: agent.Fetch, Sandbox: agent.Leaves, Scope: name}, p.limits.allowed)
		})
		if err := cmp.Or(p.prepare(ctx, in, lapsed), p.noteLitter()); err != nil {
			return agent.Result{Code: agent.CodeFailed, Detail: err.Error()}
		} else if in.Servers {
			return p.tendServers(ctx, in)
		}
	}
	t := p.attempt(ctx, in)
	lost := !t.heard && p.warm && in.Listen == nil && (t.result.Code == agent.CodeStalled || t.result.Code == agent.CodeKilled)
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
	if window := agent.Count(answerTo(t.child.window).Get("response.maxTokens")); window > 0 && t.context > 0 {
		t.result.Context = int(min(100, max(1, 100*t.context/window)))
	}
	if t.child.busy() && (in.Linger || t.result.Code != "") { // nobody will listen
		t.child.stop(p.patience.exit)
	}
	if t.result.Pending = t.child.busy(); !t.result.Pending {
		p.sweepLitter()
	}
	return t.result
}

func (p *Process) attempt(ctx context.Context, in agent.Input) *turn {
	t := &turn{p: p, child: p.child.Load(), in: in, report: newReport(in.OnEvent), open: map[string]bool{}, searches: map[string]bool{}}
	switch {
	case in.Listen != nil:
		t.answered, t.done = true, !t.child.busy() && t.child.alive.Err() == nil
		t.in.Tool(agent.Unasked, true)
	case ctx.Err() != nil:
		t.fail(agent.CodeStopped, "")
		return t
	case len(in.Text) > maxText:
		t.fail(agent.CodeTooLong, "the message is over 8 MB")
		return t
	default:
		for ok := p.warm && !t.child.busy(); ok; { // what came after the last result is not this turn's
			_, ok = t.child.out.take()
		}
		if err := t.plan(ctx, in.Plan); err != nil && t.child.alive.Err() == nil {
			t.fail(map[bool]string{true: agent.CodeFailed, false: agent.CodeStopped}[ctx.Err() == nil], err.Error())
			return t
		}
		t.noteUnasked()
		t.id = uuid.NewString()
		if in.Invoke != nil {
			in.Text, in.Invoke = p.withoutMentions(in.Text), &agent.Invocation{Name: in.Invoke.Name, Arguments: p.withoutMentions(in.Invoke.Arguments)}
		}
		content, command := p.own.message(in)
		t.say(t.id, content, command)
	}
	t.follow(ctx)
	return t
}

// plan begins or ends plan mode. That alone would let commands write, so their folder is read-only meanwhile.
func (t *turn) plan(ctx context.Context, on bool) (err error) {
	c, box := t.child, t.p.box
	if on != c.planning {
		if _, err = c.call(ctx, object{"subtype": "set_permission_mode", "mode": map[bool]string{true: "plan", false: "default"}[on]}); err != nil {
			return err
		}
	}
	if c.planning = on; on {
		if box, err = t.p.sandboxSettings(true); err != nil {
			return err
		}
	}
	return t.p.confine(ctx, c, box)
}

func (t *turn) say(id string, content any, command bool) {
	t.open[id], t.answered = true, false
	t.child.send(object{"type": "user", "uuid": id, "client_composed": !command, "message": object{"role": "user", "content": content}})
}

// steer hands over what the owner has said meanwhile. The model waits for this hook, so it sees that with the tool's result.
func (t *turn) steer() {
	if t.child.owed = false; t.in.Steering == nil {
		return
	}
	for _, m := range t.in.Steering() {
		t.in.Grants.AddLinks(m.Links...)
		t.say(messageID(m.ID), m.Text, false)
	}
}

// messageID returns the id under which the transcript has a message that joined a turn.
func messageID(id string) string { return uuid.NewSHA1(uuid.Nil, []byte(id)).String() }

// follow handles output until the turn ends.
func (t *turn) follow(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	t.deadline = backoff.NewTimer(time.Hour)
	defer t.deadline.Stop()
	t.rearm()
	for !t.done && t.result.Code == "" {
		wanted := t.in.Listen
		if t.working || !t.answered {
			wanted = nil
		}
		select {
		case <-wanted:
			t.done = !t.next(ctx)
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
			if t.next(ctx) {
				continue
			} else if t.answered && !t.working {
				t.done, t.child.owed = true, false
			} else if t.child.calls.Load() > 0 { // it waits for us, and we perhaps for a hub
				t.rearm()
			} else {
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
	if t.usedTool || t.child.busy() {
		t.child.stop(t.p.patience.exit)
	}
}

// rearm starts the wait for the next line.
func (t *turn) rearm() {
	switch {
	case t.in.Listen != nil && t.answered && !t.working && t.child.tasks > 0:
		t.deadline.Stop()
	case t.answered && !t.working && t.child.tasks == 0, t.p.warm && !t.heard:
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
	t.done = t.answered && !t.working // no result will come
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
	t.observe(m)
	if t.noteUnasked(); m.kind == "control_request" {
		t.respond(ctx, m)
	}
	t.rearm()
	return true
}

// noteUnasked tells whether any background work or hook runs.
func (t *turn) noteUnasked() { t.in.Tool(agent.Unasked, t.child.busy() || t.hooks > 0) }

// observe records a line, and reports whether it begins the turn.
func (t *turn) observe(m message) (begins bool) {
	t.heard = true
	switch m.kind {
	case "system":
		begins = t.system(m)
		t.p.resumable, t.working = t.p.resumable || begins, t.working || begins
		t.child.owed = t.child.owed && !begins || m.Get("subtype").Str == "task_notification" && t.child.tasks > 0
		if m.Get("subtype").Str == "background_tasks_changed" {
			t.child.tasks = len(m.Get("tasks").Array())
		} else if m.Get("hook_event").Str != "PreToolUse" { // one that follows a tool may outlast it
			t.hooks = max(0, t.hooks+map[string]int{"hook_started": 1, "hook_response": -1}[m.Get("subtype").Str])
		}
	case "stream_event":
		t.stream(m)
	case "assistant":
		t.assistant(m)
	case "user":
		for _, id := range m.Get("message.content.#.tool_use_id").Array() {
			delete(t.commands, id.Str)
			t.emit(agent.Event{Kind: "tool_done"})
			t.in.Tool(id.Str, false)
		}
		if found := m.Get("tool_use_result"); found.Get("query").Exists() && t.searches[m.Get("message.content.0.tool_use_id").Str] {
			for _, link := range found.Get("results.@dig:url").Array() {
				t.in.Grants.AddLinks(link.Str)
			}
		}
	case "rate_limit_event":
		t.child.overage = t.limits(m.Get("rate_limit_info"))
	case "result":
		t.ended(m)
	}
	return begins
}

// ended takes a result. Claude Code also begins turns by itself, when background work has ended. Their results name an
// origin, and list a message only if it joined them.
func (t *turn) ended(result message) {
	origin, had, stopping := result.Get("origin.kind").Str, len(t.open), t.result.Code != ""
	if origin == "" || origin == "human" {
		delete(t.open, t.id)
	}
	for _, id := range result.Get("user_message_uuids").Array() {
		delete(t.open, id.Str)
	}
	ours := len(t.open) < had || t.answered
	t.finish(result)
	t.working, t.answered = false, len(t.open) == 0
	if t.done = ours && (stopping || t.result.Code != "" || t.answered && (!t.in.Linger || !t.child.busy())); !t.done {
		t.goOn(ours || t.p.warm) // a new process speaks only of work that ended with an earlier one
	}
}

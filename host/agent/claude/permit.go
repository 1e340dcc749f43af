package claude

import (
	"context"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
)

// respond answers a request of the process.
func (t *turn) respond(ctx context.Context, m message) {
	id, request := m.Get("request_id").Str, m.Get("request")
	defer t.child.closeRequest(id, nil)
	open, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.open, cancel)()
	switch request.Get("subtype").Str {
	case "hook_callback":
		t.child.reply(id, t.hook(request.Get("callback_id").Str, request.Get("input")))
	case "elicitation":
		t.child.reply(id, t.elicit(open, request))
	case "can_use_tool":
		if m.open.Err() != nil || ctx.Err() != nil {
			return
		}
		// A denial after the request was withdrawn would let the model go on before the interrupt lands.
		if verdict := t.permit(open, request); open.Err() == nil {
			t.child.reply(id, verdict)
		}
	default:
		t.child.send(object{"type": "control_response", "response": object{"subtype": "error", "request_id": id, "error": "unsupported request"}})
	}
}

func (t *turn) hook(id string, input gjson.Result) object {
	switch {
	case id == "guard":
		return t.p.guard(input)
	case id == "documents":
		return t.p.addDocuments(input.Get("tool_response"))
	case !input.Get("agent_id").Exists(): // a subagent is not the owner's to steer
		t.steer()
	}
	return object{}
}

// permit decides a tool call: by the profile, else by a standing grant, else by asking. An ask rule outranks
// what the first two allow.
func (t *turn) permit(ctx context.Context, request gjson.Result) object {
	p, input := t.p, request.Get("input")
	r := describe(request.Get("tool_name").Str, input)
	if r.Action == agent.Shell && p.spec.Sandbox != nil {
		if r.Sandbox, r.Grant = agent.Inside, ""; input.Get("dangerouslyDisableSandbox").Bool() || r.Tool != toolBash {
			r.Sandbox = agent.Leaves
		}
	}
	kind, file := p.target(r.Tool, input)
	ours, leave := p.isOurs(r, file), p.leave(r, file)
	if ours {
		leave = agent.Free
	}
	// No run works without our calls, so only a rule that names one counts for those.
	if ruling := p.ruling(r.Tool, kind, file); ruling != agent.Free || p.limits.ask.namesCall(r, !ours) {
		leave, r.Grant, r.Ruled = min(leave, ruling, agent.Asked), "", true
	}
	in := t.in
	in.Screen = in.Screen && !ours
	d := in.Decide(ctx, r, leave, p.limits.allowed)
	if d.Allow {
		if err := t.allowed(ctx, r, request.Get("tool_use_id").Str); err != nil {
			d = agent.Decision{Message: err.Error()}
		}
	}
	return verdictOf(r, input, d)
}

// allowed does what follows from allowing a request.
func (t *turn) allowed(ctx context.Context, r agent.Request, call string) error {
	if r.Action != agent.Read && r.Action != agent.Fetch && r.Kind == "tool" {
		t.in.Tool(call, true)
	}
	switch {
	case r.Kind == "plan":
		t.child.planning = false // the verdict ends the mode
		return t.p.confine(ctx, t.child, t.p.box)
	case r.Tool == toolHost:
		t.child.hosts = append(t.child.hosts, r.Scope)
	case r.Action == agent.Fetch || r.Scope != "":
		t.searches[call] = r.Tool == toolSearch
		t.in.Grants.Lapse()
	}
	return nil
}

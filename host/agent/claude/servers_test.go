package claude

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"bridge/host/agent"
	"bridge/tests/fakemcp"
	"bridge/tests/fakemodel"
	"bridge/tests/must"
)

func TestASlowOrBrokenServerHoldsUpNoAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t, agent.Chat)
	r.spec.Env = append(r.spec.Env, "MCP_TIMEOUT=3600000")
	r.write(r.config(".claude.json"), fmt.Sprintf(`{"mcpServers":{"broken":{"command":"missing"},"odd":{"type":"odd"},
		"slow":{"command":"sh","args":["-c","pwd >%s.new; mv %[1]s.new %[1]s; exec sleep 3600"],"alwaysLoad":true}}}`, r.path("folder")))
	wantText(t, say(t, r.start(), "hi").Text, "echo: hi")
	r.wantSeen("still connecting")
	eventually(t, "the server has started", func() bool { return r.exists("folder") })
	if folder := must.Get(readOptional(r.path("folder"))); !strings.HasPrefix(folder, r.spec.Scratch) {
		t.Errorf("it started in %s, where it may find what an agent has written", folder)
	}
}

func TestAServersLoginAndToolsKeepThePrefix(t *testing.T) {
	t.Parallel()
	r := newRig(t, agent.Chat)
	r.write(r.config(".claude.json"), `{"mcpServers":{"shop":`+fakemcp.New(t)+`}}`)
	p := r.start()
	wantCode(t, say(t, p, "hi"), "")
	first := r.model.Last()
	logIn := func(address func(page string) string) agent.Server {
		result := p.Turn(t.Context(), agent.Input{Servers: true, OnRequest: func(_ context.Context, request agent.Request) agent.Decision {
			return agent.Decision{Allow: true, Answers: map[string]string{agent.Login: address(request.Detail)}}
		}})
		wantCode(t, result, "")
		return result.Servers[0]
	}
	if got := logIn(func(string) string { return "http://localhost/callback?code=a&state=b" }); got.State != "login" || got.Detail == "" {
		t.Errorf("a wrong address gave %+v", got)
	}
	if got := logIn(fakemcp.LogIn); got != (agent.Server{Name: "shop", State: "ready"}) {
		t.Fatalf("the login gave %+v", got)
	}

	in := r.input(agent.Decision{})
	in.OnRequest = func(_ context.Context, request agent.Request) agent.Decision {
		return agent.Decision{Allow: request.Kind != agent.Form}
	}
	r.try(p, in, fakemodel.Tool("ToolSearch", fakemodel.Input{"query": "select:mcp__shop__order"}))
	wantText(t, r.try(p, in, fakemodel.Tool("mcp__shop__order", fakemodel.Input{}))[0].Text, `"decline"`)
	wantSamePrefix(t, first, r.model.Last())
}

package claude

import (
	"context"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/tests/fakemodel"
)

func TestRequestsShowAllThatWouldBeApproved(t *testing.T) {
	r := newRig(t, agent.Chat)
	file := r.write("notes/a.md", "old")
	p := r.start()
	r.try(p, r.input(agent.Decision{}), read(file))
	for _, c := range []struct {
		call fakemodel.Reply
		want agent.Request
	}{
		{
			fakemodel.Tool("Bash", fakemodel.Input{"command": "ls\nrm x", "description": "Lists", "timeout": 5000}),
			agent.Request{Action: agent.Shell, Tool: "Bash", Subject: "ls\nrm x", Description: "Lists", Detail: "timeout: 5000", Grant: "ls\nrm x"},
		},
		{write(file), agent.Request{Action: agent.Edit, Tool: "Write", Subject: file, Detail: "content:\nwritten\n"}},
		{
			fakemodel.Tool("Edit", fakemodel.Input{"file_path": file, "old_string": "old", "new_string": "new"}),
			agent.Request{Action: agent.Edit, Tool: "Edit", Subject: file, Detail: "old_string: old\nnew_string: new"},
		},
		{
			fetch(r.model.URL + "/a?b"),
			agent.Request{Action: agent.Fetch, Tool: toolFetch, Subject: r.model.URL + "/a?b", Detail: "prompt: Summarise.", Grant: host(r.model.URL)},
		},
	} {
		wantText(t, r.try(p, r.input(agent.Decision{Message: "Not today."}), c.call)[0].Text, "Not today.")
		c.want.Kind = "tool"
		if diff := cmp.Diff([]agent.Request{c.want}, r.asked); diff != "" {
			t.Error(diff)
		}
	}
	wantErrors(t, r.try(p, agent.Input{Text: "nobody to ask"}, fakemodel.Bash("ls")), true)
}

func TestQuestion(t *testing.T) {
	r := newRig(t, agent.Chat)
	options := []fakemodel.Input{{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}}
	call := fakemodel.Tool(toolQuestion, fakemodel.Input{"questions": []fakemodel.Input{
		{"question": "Which?", "header": "Colour", "multiSelect": true, "options": options},
	}})
	results := r.try(r.start(), r.input(agent.Decision{Allow: true, Answers: map[string]string{"Which?": "Green"}}), call)
	wantText(t, results[0].Text, "Green")
	want := agent.Request{Kind: "question", Action: agent.Tool, Tool: toolQuestion, Questions: []agent.Question{{
		Question: "Which?", Header: "Colour", MultiSelect: true,
		Options: []agent.Option{{Label: "Red", Description: "Warm"}, {Label: "Blue", Description: "Cool"}},
	}}}
	if diff := cmp.Diff([]agent.Request{want}, r.asked); diff != "" {
		t.Error(diff)
	}
}

func TestApprovedPlanWidensNothing(t *testing.T) {
	r := newRig(t, agent.Chat)
	p := r.start()
	r.try(p, r.input(agent.Decision{}), fakemodel.Tool("EnterPlanMode", nil))
	file := regexp.MustCompile(regexp.QuoteMeta(r.config("plans")) + `/[\w-]+\.md`).Find(r.model.Last().Body)
	wantErrors(t, r.try(p, r.input(agent.Decision{}), write(string(file))), false)
	wantErrors(t, r.try(p, r.input(agent.Decision{Allow: true}), fakemodel.Tool(toolPlan, nil)), false)
	if diff := cmp.Diff([]agent.Request{{Kind: "plan", Action: agent.Tool, Tool: toolPlan, Subject: "written\n"}}, r.asked); diff != "" {
		t.Error(diff)
	}
	wantErrors(t, r.try(p, r.input(agent.Decision{}), write(r.path("home/workspace/a")), fakemodel.Bash("touch b"),
		write(r.config("plans")+"/../CLAUDE.md")), true)
	r.wantAsked(3)
}

func TestGrantsAreExactAndLapse(t *testing.T) {
	r := newRig(t, agent.Chat)
	p, grants := r.start(), &agent.Grants{}
	asks := func(always bool, call fakemodel.Reply) bool {
		asked := false
		r.model.Script(call)
		wantCode(t, p.Turn(t.Context(), agent.Input{Text: "go", Grants: grants, OnRequest: func(context.Context, agent.Request) agent.Decision {
			asked = true
			return agent.Decision{Allow: always, Always: always}
		}}), "")
		return asked
	}
	ls, search := fakemodel.Bash("ls"), fakemodel.Tool(toolSearch, fakemodel.Input{"query": "tea"})
	if !asks(true, ls) || asks(false, ls) || !asks(false, fakemodel.Bash("ls -a")) {
		t.Error("a grant must cover its command and no other")
	}
	if !asks(false, search) || asks(false, ls) {
		t.Error("a denied search brings in nothing, so the grant must stay")
	}
	if !asks(true, search) || !asks(false, search) || !asks(true, ls) {
		t.Error("a search has no grant, and must end the others")
	}
	if grants.Clear(); !asks(false, ls) {
		t.Error("Clear must end a grant")
	}
	if grants.Add(agent.Request{}, agent.Decision{Allow: true, Shell: true}); !asks(false, ls) {
		t.Error("only a build may have the whole shell")
	}
	r.spec.Profile = agent.Build
	if p = r.start(); asks(false, ls) || !asks(false, search) {
		t.Error("a build's shell grant must cover the shell and nothing else")
	}
}

// An allowed fetch would reach the network, so this test stops short of Claude Code.
func TestHostGrantSurvivesOnlyItsOwnFetches(t *testing.T) {
	asked := 0
	turn := &turn{p: &Process{spec: agent.Spec{Profile: agent.Chat}}, fetches: map[string]agent.Grant{}, in: agent.Input{
		Grants: &agent.Grants{},
		OnRequest: func(context.Context, agent.Request) agent.Decision {
			asked++
			return agent.Decision{Allow: true, Always: true}
		},
	}}
	for i, c := range []struct {
		tool, input string
		asks        int
	}{
		{toolBash, `{"command":"ls"}`, 1},
		{toolFetch, `{"url":"https://a.test/1"}`, 1},
		{toolFetch, `{"url":"https://A.test/2"}`, 0},
		{toolBash, `{"command":"a.test"}`, 1},
		{toolBash, `{"command":"ls"}`, 1},
		{toolFetch, `{"url":"https://a.test/3"}`, 0},
		{toolFetch, `{"url":"https://b.test\\@a.test/"}`, 1},
		{toolFetch, `{"url":"https://a.test/4"}`, 1},
		{toolFetch, `{"url":"https://a.test:8443/"}`, 1},
	} {
		asked = 0
		turn.permit(t.Context(), gjson.Parse(`{"tool_name":"`+c.tool+`","input":`+c.input+`}`))
		if asked != c.asks {
			t.Errorf("step %d, %s: asked %d times", i, c.input, asked)
		}
	}
}

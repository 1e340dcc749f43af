package claude

import (
	"context"
	"encoding/json"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/tests/fakemodel"
)

func TestRequestsShowAllThatWouldBeApproved(t *testing.T) {
	r := newRig(t, agent.Chat)
	file := r.write("notes/a.md", "old\n")
	p := r.start()
	r.try(p, r.input(agent.Decision{}), read(file))
	for _, c := range []struct {
		call fakemodel.Reply
		want agent.Request
	}{
		{
			fakemodel.Tool("Bash", fakemodel.Input{"command": "ls\nrm x", "description": "Lists", "timeout": 5000}),
			agent.Request{Action: agent.Shell, Tool: "Bash", Subject: "ls\nrm x", Description: "Lists", Detail: "timeout: 5000",
				Grant: "ls *\nrm x", Commands: [][]string{{"ls"}, {"rm", "x"}}},
		},
		{write(file), agent.Request{Action: agent.Edit, Tool: "Write", Subject: file, Detail: "content:\nwritten\n",
			Diff: "@@ -1 +1 @@\n-old\n+written\n"}},
		{
			fakemodel.Tool("Edit", fakemodel.Input{"file_path": file, "old_string": "old", "new_string": "new"}),
			agent.Request{Action: agent.Edit, Tool: "Edit", Subject: file, Detail: "old_string: old\nnew_string: new", Diff: "@@ -1 +1 @@\n-old\n+new\n"},
		},
		{
			fetch(r.model.URL + "/a?b"),
			agent.Request{Action: agent.Fetch, Tool: toolFetch, Subject: r.model.URL + "/a?b", Detail: "prompt: Summarise.", Scope: host(r.model.URL)},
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
	wantErrors(t, r.try(p, r.input(agent.Decision{}), write(r.path("notes/a")), fakemodel.Bash("touch b"),
		write(r.config("plans")+"/../CLAUDE.md")), true)
	r.wantAsked(3)
}

// An allowed fetch would reach the network, so this test stops short of Claude Code.
func TestGrantsCoverWhatWasOfferedAndNoMore(t *testing.T) {
	var decision agent.Decision
	asked := false
	turn := &turn{p: &Process{spec: agent.Spec{Profile: agent.Chat}}, searches: map[string]bool{}, in: agent.Input{
		Grants: &agent.Grants{},
		OnRequest: func(context.Context, agent.Request) agent.Decision {
			asked = true
			return decision
		},
	}}
	turn.in.Grants.AddLinks("https://sent.test/page")
	always, once, shell := agent.Decision{Allow: true, Always: true}, agent.Decision{Allow: true}, agent.Decision{Allow: true, Shell: true}
	for _, c := range []struct {
		tool, subject string
		decision      agent.Decision
		asks          bool
	}{
		{toolBash, "npm test", always, true},
		{toolBash, "npm  'test' -- cart", once, false},
		{toolBash, "npm test; rm x", once, true},
		{toolBash, "npm test $(rm x)", once, true},
		{toolBash, "npm test > x", once, true},
		{toolBash, "npm test ../other", once, true},
		{toolBash, "npm testx", once, true},
		{toolSearch, "tea", once, false},
		{toolBash, "npm test", once, true}, // the search may have misled it
		{toolFetch, "https://sent.test/page#top", once, false},
		{toolFetch, "https://sent.test/page?secret", once, true},
		{toolFetch, "https://a.test/1", always, true},
		{toolFetch, "https://A.test/2", once, false},
		{toolBash, "a.test", once, true},
		{toolFetch, `https://b.test\@a.test/`, once, true},
		{toolFetch, "https://a.test:8443/", once, true},
		{toolFetch, "http://localhost/", always, true},
		{toolFetch, "http://localhost/", once, true},
		{toolBash, "make", shell, true},
		{toolBash, "rm $(ls)", once, false},
		{toolFetch, "https://b.test/", once, true},
	} {
		asked, decision = false, c.decision
		request, _ := json.Marshal(object{"tool_name": c.tool, "input": object{subjectKey(c.tool): c.subject}})
		if turn.permit(t.Context(), gjson.ParseBytes(request)); asked != c.asks {
			t.Errorf("%s: asked is %v", c.subject, asked)
		}
	}
}

package claude

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"bridge/host/agent"
	"bridge/tests/fakemodel"
)

func TestConversationCountsEachTurnAndResumes(t *testing.T) {
	r := newRig(t, agent.Chat)
	p := r.start()
	first, second := say(t, p, "one"), say(t, p, "two")
	want := agent.Usage{
		Input: fakemodel.InputTokens, Output: fakemodel.OutputTokens,
		CacheRead: fakemodel.CacheReadTokens, CacheWrite: fakemodel.CacheWriteTokens, CostUSD: first.Usage.CostUSD,
	}
	if first.Usage != want || second.Usage.Input != want.Input || want.CostUSD <= 0 || first.Model == "" {
		t.Errorf("got %+v, then %+v", first, second)
	}
	p.Close()
	r.spec.Resume = second.SessionID
	if third := say(t, r.start(), "three"); third.SessionID != p.ID() || third.Usage.Output != want.Output {
		t.Errorf("got %+v", third)
	}
	if said := r.model.Last().Texts(); !slices.Equal(said, []string{"one", "two", "three"}) {
		t.Errorf("the model saw %q", said)
	}
}

func TestStaleResume(t *testing.T) {
	r := newRig(t, agent.Chat)
	r.spec.Resume = uuid.NewString()
	wantCode(t, say(t, r.start(), "hi"), agent.CodeStaleResume)

	ahead := r.start()
	eventually(t, "the process has given up", func() bool { return !ahead.Alive() })
	result := say(t, ahead, "hi")
	wantCode(t, result, agent.CodeStaleResume)
	if result.SessionID != "" {
		t.Errorf("got %+v", result)
	}
}

func TestEventsShowProgress(t *testing.T) {
	r := newRig(t, agent.Chat)
	r.model.Script(fakemodel.Bash("bridge poll"), fakemodel.Text("All is well").Slow(time.Millisecond))
	var events []agent.Event
	result := r.start().Turn(t.Context(), agent.Input{Text: "go", OnEvent: func(e agent.Event) { events = append(events, e) }})
	want := []agent.Event{
		{Kind: "tool", Tool: "Bash", Action: agent.Shell, Detail: "bridge poll"}, {Kind: "tool_done"},
		{Kind: "text", Text: "All "}, {Kind: "text", Text: "All is "}, {Kind: "text", Text: "All is well"},
	}
	if diff := cmp.Diff(want, events); diff != "" || result.Usage.Input != 2*fakemodel.InputTokens {
		t.Errorf("got %+v\n%s", result, diff)
	}
}

func TestATurnThatIsKilledStillCountsItsTokens(t *testing.T) {
	r := newRig(t, agent.Chat)
	r.model.Script(fakemodel.Bash("bridge poll"), fakemodel.Text("Nearly there").Slow(time.Second))
	p := r.start()
	result := p.Turn(t.Context(), agent.Input{Text: "go", OnEvent: func(e agent.Event) {
		if e.Kind == "text" {
			p.child.Load().stop(0)
		}
	}})
	wantCode(t, result, agent.CodeKilled)
	want := agent.Usage{
		Input: 2 * fakemodel.InputTokens, Output: fakemodel.OutputTokens,
		CacheRead: 2 * fakemodel.CacheReadTokens, CacheWrite: 2 * fakemodel.CacheWriteTokens,
	}
	if result.Usage != want {
		t.Errorf("got %+v, want %+v", result.Usage, want)
	}
}

func TestAnswerKeepsTextBeforeATool(t *testing.T) {
	r := newRig(t, agent.Chat)
	p := r.start()
	for _, c := range []struct{ before, command, after, want string }{
		{"Let me look.", "bridge poll", "It is 42.", "It is 42."},
		{"Saving this:", "bridge note 42", "It is 42.", "It is 42."},
		{"It is 42.", "bridge note 42", "Saved.", "It is 42.\n\nSaved."},
		{"Two things:\n- a\n- b", "bridge poll", "Nothing new.", "Two things:\n- a\n- b\n\nNothing new."},
	} {
		r.model.Script(fakemodel.Text(c.before).And(fakemodel.Bash(c.command)), fakemodel.Text(c.after))
		if got := say(t, p, "go").Text; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestCompact(t *testing.T) {
	r := newRig(t, agent.Chat)
	p := r.start()
	say(t, p, "one")
	say(t, p, "two")
	r.model.Script(fakemodel.Text("<summary>SHORT</summary>"))
	var events []agent.Event
	result := p.Turn(t.Context(), agent.Input{Text: "/compact", Command: true, OnEvent: func(e agent.Event) { events = append(events, e) }})
	wantCode(t, result, "")
	if len(events) != 1 || events[0].Kind != "compact" || result.Usage.Output == 0 {
		t.Errorf("got %+v after %+v", result, events)
	}
	wantText(t, say(t, p, "three").Text, "echo: three")
	r.wantSeen("SHORT")
}

func TestFailuresHaveCodes(t *testing.T) {
	resets := time.Now().Add(time.Hour).Truncate(time.Second)
	for code, reply := range map[string]fakemodel.Reply{
		agent.CodeLogin:      fakemodel.Error(http.StatusUnauthorized, "expired"),
		agent.CodeUsageLimit: fakemodel.UsageLimit(resets),
		agent.CodeTooLong:    fakemodel.TooLong(),
		agent.CodeOverloaded: fakemodel.Error(529, "busy").Header("x-should-retry", "false"),
		agent.CodeFailed:     fakemodel.Error(http.StatusNotFound, "no such model"),
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, agent.Chat)
			r.spec.Env = r.model.SubscriptionEnv()
			if code == agent.CodeOverloaded {
				r.spec.Env = append(r.spec.Env, "CLAUDE_CODE_MAX_RETRIES=1")
			}
			r.model.Handle(func(fakemodel.Request) fakemodel.Reply { return reply })
			p := r.start()
			result := say(t, p, "hi")
			wantCode(t, result, code)
			if result.Detail == "" || result.Text != "" || result.ResetsAt.Equal(resets) != (code == agent.CodeUsageLimit) {
				t.Errorf("got %+v", result)
			}
			if n := len(r.model.Requests()); code == agent.CodeLogin && n > 3 {
				t.Errorf("a refused login was tried %d times", n)
			}
			r.model.Handle(fakemodel.Echo)
			wantCode(t, say(t, p, "again"), "")
		})
	}
}

func TestPassingErrorsRecover(t *testing.T) {
	for _, status := range []int{401, 429, 529} {
		r := newRig(t, agent.Chat)
		r.model.Script(fakemodel.Error(status, "not now"))
		var first agent.Event
		result := r.start().Turn(t.Context(), agent.Input{Text: "hi", OnEvent: func(e agent.Event) {
			if first.Kind == "" {
				first = e
			}
		}})
		if result.Text != "echo: hi" || first.Kind != "retry" {
			t.Errorf("%d gave %+v after %+v", status, result, first)
		}
	}
}

func TestLoggedOut(t *testing.T) {
	r := newRig(t, agent.Chat)
	r.spec.Env = r.model.LoggedOutEnv()
	wantCode(t, say(t, r.start(), "hi"), agent.CodeLogin)
	if ok, err := LoggedIn(t.Context(), r.executable, r.spec.Env); ok || err != nil {
		t.Errorf("LoggedIn = %v, %v", ok, err)
	}
	if version, err := subjectAt(r.executable).Version(t.Context(), r.spec.Env); strings.Count(version, ".") != 2 || err != nil {
		t.Errorf("Version = %q, %v", version, err)
	}
}

func TestLimitsAreReported(t *testing.T) {
	r := newRig(t, agent.Chat)
	r.spec.Env = r.model.SubscriptionEnv()
	resets := time.Now().Add(time.Hour).Truncate(time.Second)
	r.model.Script(fakemodel.Text("hi").Used(0.42, resets))
	if diff := cmp.Diff([]agent.Limit{{Window: "five_hour", Utilization: 0.42, ResetsAt: resets}}, say(t, r.start(), "hi").Limits); diff != "" {
		t.Error(diff)
	}
}

func TestStopEndsToolsAndKeepsTheSession(t *testing.T) {
	r := newRig(t, agent.Chat)
	pids := filepath.Join(r.spec.Dir, "pids")
	r.model.Script(fakemodel.Bash(`(nohup sleep 600 >/dev/null 2>&1 & echo $! >>part)`),
		fakemodel.Bash(`sh -c 'echo $$ >>part; mv part pids; exec sleep 600'`))
	p := r.start()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in := r.input(agent.Decision{Allow: true})
	in.OnTick = func() {
		if r.exists(pids) {
			cancel()
		}
	}
	result := p.Turn(ctx, in)
	wantCode(t, result, agent.CodeStopped)
	list, err := os.ReadFile(pids)
	if err != nil {
		t.Fatal(err)
	}
	for pid := range strings.Lines(string(list)) {
		wantGone(t, pid)
	}
	wantText(t, say(t, p, "next").Text, "echo: next")
	r.wantSeen("sleep 600")
}

func TestStoppedFirstTurnCanBeResumed(t *testing.T) {
	for name, wait := range map[string]func(*rig){
		"while the process starts": func(*rig) { time.Sleep(10 * time.Millisecond) },
		"while the model thinks":   func(r *rig) { r.model.Wait(1) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, agent.Chat)
			r.model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Hang() })
			p := r.start()
			ctx, cancel := context.WithCancel(t.Context())
			results := make(chan agent.Result)
			go func() { results <- p.Turn(ctx, agent.Input{Text: "first"}) }()
			wait(r)
			cancel()
			result := <-results
			wantCode(t, result, agent.CodeStopped)
			if !p.Alive() {
				t.Error("the interrupt was not enough")
			}
			p.Close()

			r.model.Handle(fakemodel.Echo)
			r.spec.Resume = result.SessionID
			wantText(t, say(t, r.start(), "second").Text, "echo: second")
			if result.SessionID != "" {
				r.wantSeen("first")
			}
		})
	}
}

func TestStopWhileAsking(t *testing.T) {
	r := newRig(t, agent.Chat)
	r.model.Script(fakemodel.Bash("touch a").And(fakemodel.Bash("touch b")))
	p := r.start()
	ctx, cancel := context.WithCancel(t.Context())
	wantCode(t, p.Turn(ctx, agent.Input{Text: "go", OnRequest: func(open context.Context, _ agent.Request) agent.Decision {
		cancel()
		<-open.Done()
		return agent.Decision{Allow: true}
	}}), agent.CodeStopped)
	wantText(t, say(t, p, "next").Text, "echo: next")
	if r.exists("home/workspace/a") || len(r.model.Requests()) != 2 {
		t.Errorf("the turn went on, to %d requests", len(r.model.Requests()))
	}
}

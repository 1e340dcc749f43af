package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"bridge/host/agent"
	"bridge/tests/fakemodel"
)

// busySession returns a session of a plain Claude Code that ended with a subagent at work in the background.
func (r *rig) busySession() string {
	r.t.Helper()
	model := fakemodel.New(r.t)
	model.Script(fakemodel.Tool("Agent", fakemodel.Input{"description": "Look", "prompt": "Look.", "run_in_background": true}))
	model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Hang() })
	id := uuid.NewString()
	cmd := r.bare("go", "--session-id="+id)
	cmd.Env = append(r.model.Env(), "ANTHROPIC_BASE_URL="+model.URL)
	if err := cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	eventually(r.t, "the subagent is in the transcript", func() bool {
		files, _ := filepath.Glob(r.config("projects/*/" + id + ".jsonl"))
		return slices.ContainsFunc(files, func(file string) bool {
			data, _ := os.ReadFile(file)
			return strings.Contains(string(data), `"toolUseResult"`) && strings.HasSuffix(string(data), "\n")
		})
	})
	return id
}

func TestUnfinishedWorkOfAContinuedSessionIsNotTheAnswer(t *testing.T) {
	r := newRig(t, agent.Project)
	r.spec.Resume, r.spec.Fork = r.busySession(), true
	p := r.start()
	for _, text := range []string{"one", "two"} {
		wantText(t, say(t, p, text).Text, "echo: "+text)
	}
	r.wantSeen("previous session") // so Claude Code did report that work
}

func TestATurnThatClaudeCodeBeganAnswersOnlyAMessageThatJoinedIt(t *testing.T) {
	for ids, want := range map[string]string{`[]`: "own", `["other"]`: "own", `["other","id"]`: "early"} {
		c := &child{out: newQueue[message](), alive: t.Context()}
		c.read(strings.NewReader(`{"type":"assistant","message":{"content":[{"type":"text","text":"early"}]}}
{"type":"result","origin":{"kind":"task-notification"},"user_message_uuids":` + ids + `}
{"type":"assistant","message":{"content":[{"type":"text","text":"own"}]}}
{"type":"result","user_message_uuids":["id"]}`))
		turn := &turn{p: &Process{}, child: c, id: "id", open: map[string]bool{"id": true}, report: newReport(nil)}
		for m, ok := c.out.take(); ok && !turn.done; m, ok = c.out.take() {
			turn.observe(m)
		}
		if got := turn.answer(); got != want || !turn.done {
			t.Errorf("with %s the answer is %q, want %q", ids, got, want)
		}
	}
}

// A continued session brings back its scheduled tasks. One takes over a minute to fire, so this tries one of the
// scheduler's tools, which come and go with it.
func TestTheSchedulerIsOff(t *testing.T) {
	r := newRig(t, agent.Project)
	schedules := func(env []string) bool {
		r.model.Script(fakemodel.Tool("CronList", fakemodel.Input{}))
		cmd := r.bare("hi")
		cmd.Env = env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return !r.model.Last().ToolResults()[0].IsError
	}
	if plain, ours := schedules(r.spec.Env), schedules(environment(r.spec.Env)); !plain || ours {
		t.Errorf("a plain Claude Code can schedule: %v; ours can: %v", plain, ours)
	}
}

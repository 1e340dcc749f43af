package claude

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/sys/fault"

	"github.com/shirou/gopsutil/v4/process"
)

// fakeAgent builds the fake agent, in a folder with a space in its name.
func fakeAgent(t *testing.T) (string, agent.Spec) {
	t.Helper()
	dir := t.TempDir()
	exe := filepath.Join(dir, "with space", "fakeagent.exe")
	if out, err := exec.Command("go", "build", "-o", exe, "bridge/tests/fakeagent").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return exe, agent.Spec{
		Profile: agent.Chat, Dir: dir, Home: dir, Scratch: filepath.Join(dir, "state", "agents"),
		Env: []string{"HOME=" + dir, "USERPROFILE=" + dir},
	}
}

func wantGone(t *testing.T, pid string) {
	t.Helper()
	n, err := strconv.ParseInt(strings.TrimSpace(pid), 10, 32)
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "process "+pid+" has ended", func() bool {
		p, err := process.NewProcess(int32(n))
		if err != nil {
			return true
		}
		status, _ := p.Status()
		return slices.Contains(status, process.Zombie)
	})
}

func TestFaults(t *testing.T) {
	exe, spec := fakeAgent(t)
	for name, test := range map[string]func(*testing.T, *Process){
		"odd output is survived":                 oddOutput,
		"a finished process cannot wedge":        cannotWedge,
		"silence is a stall":                     silence,
		"commands and requests are no stall":     noStall,
		"death is reported with stderr":          death,
		"stop ends a grandchild":                 stopGrandchild,
		"stop ends a process that ignores it":    stopIgnored,
		"a request ends with its cause":          requestEnds,
		"close ends a turn and removes the rest": closeMidTurn,
	} {
		t.Run(name, func(t *testing.T) { test(t, mustStart(t, exe, spec)) })
	}
}

func oddOutput(t *testing.T, p *Process) {
	for _, text := range []string{"fake:huge", "fake:overlong", "fake:unknown", "fake:noisy"} {
		if result := say(t, p, text); result.Code != "" || result.Text != "echo: "+text {
			t.Errorf("%s gave %+v", text, result)
		}
	}
	wantCode(t, say(t, p, strings.Repeat("x", maxText+1)), agent.CodeTooLong)
}

func cannotWedge(t *testing.T, p *Process) {
	p.patience.message = 50 * time.Millisecond
	large := strings.Repeat("x", 1<<20) // more than a pipe holds
	for _, text := range []string{"fake:hang", large + " fake:exit", "last"} {
		if result := say(t, p, text); result.Text != "echo: "+text || result.SessionID != p.ID() {
			t.Fatalf("%.20s gave the code %q", text, result.Code)
		}
	}
}

func silence(t *testing.T, p *Process) {
	wantCode(t, say(t, p, "warm up"), "")
	result := p.Turn(t.Context(), agent.Input{Text: "fake:silent", Stall: 300 * time.Millisecond})
	wantCode(t, result, agent.CodeStalled)
	if p.Alive() || result.SessionID == "" {
		t.Errorf("alive: %v, after %+v", p.Alive(), result)
	}
	wantText(t, say(t, p, "next").Text, "echo: next")
}

func noStall(t *testing.T, p *Process) {
	wantCode(t, say(t, p, "warm up"), "")
	ticks := 0
	result := p.Turn(t.Context(), agent.Input{
		Text: "fake:slow fake:permission", Stall: 900 * time.Millisecond, OnTick: func() { ticks++ },
		OnRequest: func(context.Context, agent.Request) agent.Decision {
			time.Sleep(time.Second)
			return agent.Decision{Allow: true}
		},
	})
	if result.Text != "allow" || ticks == 0 {
		t.Errorf("got %+v after %d ticks", result, ticks)
	}
}

func death(t *testing.T, p *Process) {
	result := say(t, p, "fake:noisy fake:die")
	wantCode(t, result, agent.CodeKilled)
	wantText(t, result.Detail, "bad_thing [here] <x>")
	if len(result.Detail) > stderrKept || p.Alive() {
		t.Errorf("alive: %v, with %d bytes of detail", p.Alive(), len(result.Detail))
	}
}

// stopAtPID cancels the turn once the fake agent has named its child, and checks that the child ends.
func stopAtPID(t *testing.T, p *Process, text string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := p.Turn(ctx, agent.Input{Text: "fake:grandchild " + text, OnEvent: func(agent.Event) { cancel() }})
	wantCode(t, result, agent.CodeStopped)
	wantGone(t, strings.TrimPrefix(result.Text, "pid "))
}

func stopGrandchild(t *testing.T, p *Process) {
	stopAtPID(t, p, "fake:wait")
	if !p.Alive() {
		t.Error("the process went too")
	}
}

func stopIgnored(t *testing.T, p *Process) {
	p.patience.interrupt = 50 * time.Millisecond
	stopAtPID(t, p, "fake:silent")
	if p.Alive() {
		t.Error("the process is still there")
	}
}

func requestEnds(t *testing.T, p *Process) {
	var asked agent.Request
	in := agent.Input{Text: "fake:withdraw", Grants: &agent.Grants{}, OnRequest: func(ctx context.Context, r agent.Request) agent.Decision {
		asked = r
		<-ctx.Done()
		return agent.Decision{Allow: true, Always: true}
	}}
	wantCode(t, p.Turn(t.Context(), in), "")
	if asked.Grant == "" || in.Grants.Covers(asked, nil) {
		t.Errorf("a late answer must give no grant for %+v", asked)
	}
	in.Text = "fake:abandon"
	wantCode(t, p.Turn(t.Context(), in), agent.CodeKilled)
}

func closeMidTurn(t *testing.T, p *Process) {
	wantCode(t, p.Turn(t.Context(), agent.Input{Text: "fake:silent", OnEvent: func(agent.Event) { go p.Close() }}), agent.CodeStopped)
	p.Close()
	wantCode(t, say(t, p, "again"), agent.CodeStopped)
	if _, err := os.Stat(p.spec.Scratch); err == nil || p.Alive() {
		t.Errorf("alive: %v; the scratch folder: %v", p.Alive(), err)
	}
}

func TestStartRefusesABadSpec(t *testing.T) {
	dir := t.TempDir()
	good := agent.Spec{Profile: agent.Chat, Dir: dir, Home: dir, Scratch: dir, Env: []string{"PATH=" + dir, "CLAUDE_CONFIG_DIR=" + dir}}
	if _, err := (Engine{}).Start(good); fault.Code(err) != agent.CodeNotInstalled {
		t.Errorf("got %v", err)
	}
	for want, change := range map[string]func(*agent.Spec){
		"set HOME":       func(s *agent.Spec) { s.Env = nil },
		"absolute":       func(s *agent.Spec) { s.Home = "" },
		"does not exist": func(s *agent.Spec) { s.Dir = filepath.Join(dir, "gone") },
		"is private":     func(s *agent.Spec) { s.ReadDirs = []string{filepath.Join(dir, "state", "files")} },
	} {
		spec := good
		change(&spec)
		if _, err := (Engine{}).Start(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

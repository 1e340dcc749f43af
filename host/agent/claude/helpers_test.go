package claude

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/tests/fakemodel"
	"bridge/tests/tools"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is the real Claude Code with a scripted model, among scratch folders.
type rig struct {
	t     testing.TB
	model *fakemodel.Server
	root  string
	spec  agent.Spec
	asked []agent.Request

	executable string
}

func newRig(t testing.TB, profile agent.Profile) *rig {
	t.Helper()
	return newRigIn(t, profile, "root")
}

func newRigIn(t testing.TB, profile agent.Profile, name string) *rig {
	t.Helper()
	r := &rig{t: t, model: fakemodel.New(t), root: filepath.Join(files.RealPath(t.TempDir()), name), executable: tools.Need(t, "claude")}
	r.spec = agent.Spec{
		Profile: profile, Dir: r.path("home/workspace"), Home: r.path("home"),
		Notes: r.path("notes"), ReadDirs: []string{r.path("home/media/1")}, Scratch: r.path("home/state/agents"),
	}
	if profile.Repository {
		r.spec.Dir = r.path("project")
	}
	if err := os.MkdirAll(r.spec.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "bridge"), []byte("#!/bin/sh\necho \"bridge ran: $*\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	r.spec.Env = append(r.model.Env(), "PATH="+bin+":/usr/bin:/bin")
	return r
}

// path makes name absolute, below the rig's root.
func (r *rig) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.root, name)
}

func (r *rig) config(name string) string { return filepath.Join(r.model.ConfigDir, name) }

func (r *rig) write(name, content string) string {
	r.t.Helper()
	path := r.path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return path
}

func (r *rig) exists(name string) bool {
	_, err := os.Stat(r.path(name))
	return err == nil
}

func (r *rig) start() *Process { return mustStart(r.t, r.executable, r.spec) }

func mustStart(t testing.TB, executable string, spec agent.Spec) *Process {
	t.Helper()
	p, err := start(executable, spec)
	if err != nil {
		t.Fatal(err)
	}
	p.patience.message, p.patience.interrupt = time.Minute, time.Minute // for a loaded machine
	t.Cleanup(p.Close)
	return p
}

// input records every request, and answers it with d.
func (r *rig) input(d agent.Decision) agent.Input {
	return agent.Input{Text: "go", Stall: time.Minute, OnRequest: func(_ context.Context, request agent.Request) agent.Decision {
		r.asked = append(r.asked, request)
		return d
	}}
}

// try has the model make all the calls at once, and returns their results in order.
func (r *rig) try(p *Process, in agent.Input, calls ...fakemodel.Reply) []fakemodel.ToolResult {
	r.t.Helper()
	r.asked = nil
	r.model.Script(calls[0].And(calls[1:]...))
	wantCode(r.t, p.Turn(context.Background(), in), "")
	results := r.model.Last().ToolResults()
	if len(results) != len(calls) {
		r.t.Fatalf("%d calls gave the results %+v", len(calls), results)
	}
	return results
}

func (r *rig) wantAsked(n int) {
	r.t.Helper()
	if len(r.asked) != n {
		r.t.Errorf("the owner was asked %d times, want %d: %+v", len(r.asked), n, r.asked)
	}
}

func say(t testing.TB, p *Process, text string) agent.Result {
	t.Helper()
	return p.Turn(context.Background(), agent.Input{Text: text, Stall: time.Minute})
}

func wantCode(t testing.TB, result agent.Result, code string) {
	t.Helper()
	if result.Code != code {
		t.Fatalf("got %+v, want the code %q", result, code)
	}
}

func wantText(t testing.TB, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("got %q, want it to hold %q", got, part)
	}
}

func eventually(t testing.TB, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func read(path string) fakemodel.Reply {
	return fakemodel.Tool("Read", fakemodel.Input{"file_path": path})
}

func write(path string) fakemodel.Reply {
	return fakemodel.Tool("Write", fakemodel.Input{"file_path": path, "content": "written\n"})
}

func grep(pattern, path string) fakemodel.Reply {
	return fakemodel.Tool("Grep", fakemodel.Input{"pattern": pattern, "path": path, "output_mode": "content"})
}

func glob(path string) fakemodel.Reply {
	return fakemodel.Tool("Glob", fakemodel.Input{"pattern": "**/*", "path": path})
}

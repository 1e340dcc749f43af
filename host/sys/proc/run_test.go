package proc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"bridge/tests/must"
)

func TestRunPassesTextIntact(t *testing.T) {
	args := []string{`a&echo "x"`, "%PATH% $HOME", "two\nlines", "日本語"}
	input := strings.Repeat("40 KB & \"more\" %X%\n", 2200)
	got := must.Get(Run(t.Context(), Spec{Args: append(role("echo", "3"), args...), Stdin: input}))
	if got != (Result{Code: 3, Stdout: input, Stderr: fmt.Sprintf("%q", args)}) {
		t.Errorf("code %d, %d bytes, stderr %s", got.Code, len(got.Stdout), got.Stderr)
	}
}

func TestRunDropsOutputPastTheLimit(t *testing.T) {
	got := must.Get(Run(t.Context(), Spec{Args: role("echo", "0"), Stdin: strings.Repeat("x", 1<<20), MaxOutput: 5}))
	if got != (Result{Stdout: "xxxxx", Stderr: "[]", Truncated: true}) {
		t.Errorf("got %+v", got)
	}
}

func TestRunSaysWhyItStopped(t *testing.T) {
	spec := Spec{Args: role("linger", "root"), Timeout: 20 * time.Millisecond}
	if _, err := Run(t.Context(), spec); !errors.Is(err, ErrTimeout) {
		t.Errorf("timeout: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := Run(ctx, Spec{Args: spec.Args}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancel: %v", err)
	}
	if _, err := Run(t.Context(), Spec{Args: []string{"no-such-program"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("missing program: %v", err)
	}
	if _, err := Run(t.Context(), Spec{}); err == nil {
		t.Error("no program, and no error")
	}
	if _, err := Run(t.Context(), Spec{Args: spec.Args, Dir: "no-such-folder"}); err == nil {
		t.Error("no folder, and no error")
	}
}

func TestRunLeavesABackgroundServerRunning(t *testing.T) {
	var c cast
	must.Do(json.Unmarshal([]byte(must.Get(Run(t.Context(), Spec{Args: role("server")})).Stdout), &c))
	defer c["server"].Kill()
	c.expectAlive(t, "server")
}

func touch(parts ...string) string {
	path := filepath.Join(parts...)
	must.Do(os.MkdirAll(filepath.Dir(path), 0o700))
	must.Do(os.WriteFile(path, nil, 0o700))
	return path
}

func TestLookPathSearchesTheGivenPath(t *testing.T) {
	name := "tool"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	here, there := t.TempDir(), filepath.Join(t.TempDir(), "with space")
	t.Chdir(here)
	touch(here, name)
	want := touch(there, name)
	env := []string{"PATH=" + here, "PATH=." + string(filepath.ListSeparator) + there}
	if got, err := LookPath("tool", env); got != want {
		t.Errorf("got %q, %v", got, err)
	}
	if got := must.Get(Command([]string{"./tool"}, there, nil)).Path; got != want {
		t.Errorf("a relative path gave %q", got)
	}
	for _, missing := range []string{"tool", "", filepath.Join(there, "other")} {
		if _, err := LookPath(missing, nil); !errors.Is(err, exec.ErrNotFound) {
			t.Errorf("LookPath(%q) = %v", missing, err)
		}
	}
}

func TestOnlyClaudesShimIsResolved(t *testing.T) {
	find := func(dir, name string) (string, error) {
		if runtime.GOOS == "windows" {
			return LookPath(name, []string{"Path=" + dir})
		}
		return unwrapShim(filepath.Join(dir, name+".cmd"))
	}
	npm := filepath.Join(t.TempDir(), "Program Files", "npm")
	touch(npm, "claude") // npm's script for Git Bash
	touch(npm, "claude.cmd")
	touch(npm, "other.cmd")
	touch(npm, "node_modules", ".bin", "claude.cmd")
	want := touch(npm, "node_modules", "@anthropic-ai", "claude-code", "bin", "claude.exe")
	for _, dir := range []string{npm, filepath.Join(npm, "node_modules", ".bin")} {
		if got, err := find(dir, "claude"); got != want {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if _, err := find(npm, "other"); !errors.Is(err, exec.ErrNotFound) || !strings.Contains(err.Error(), ".exe") {
		t.Errorf("another shim: %v", err)
	}
}

func TestMakePrivate(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{touch(dir, ".env"), filepath.Dir(touch(dir, "state", "file"))} {
		openToAll(path)
		if must.Get(IsPrivate(path)) {
			t.Errorf("%s is private too early", path)
		}
		must.Do(MakePrivate(path))
		if !must.Get(IsPrivate(path)) {
			t.Errorf("%s is not private", path)
		}
	}
	if err := MakePrivate(filepath.Join(dir, "missing")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
}

func BenchmarkRun(b *testing.B) {
	b.Run("os-exec", func(b *testing.B) {
		for b.Loop() {
			must.Get(player("nothing").Output())
		}
	})
	b.Run("Run", func(b *testing.B) {
		for b.Loop() {
			must.Get(Run(b.Context(), Spec{Args: role("nothing")}))
		}
	})
	b.Run("Start", func(b *testing.B) {
		reg := NewRegistry(b.TempDir())
		for b.Loop() {
			must.Do(must.Get(Start(player("nothing"), reg)).Wait())
		}
	})
}

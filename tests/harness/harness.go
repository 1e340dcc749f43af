// Package harness runs the built bridge in a throwaway home, against a fake Telegram and a scripted model.
//
//	w := harness.New(t).WithClaude().Start()
//	w.TG.Send("hello")
//	w.TG.WaitMessage("echo: hello")
package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"bridge/host/control"
	"bridge/host/script/api"
	"bridge/host/store"
	"bridge/host/sys/proc"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/tools"
)

// Patience is how long a wait lasts before it fails the test. Under the race detector a runaway script alone
// computes for a quarter of a minute, and several run at once.
const Patience = 3 * time.Minute

// World is one bridge with everything around it.
type World struct {
	T      testing.TB
	TG     *faketg.Server
	Model  *fakemodel.Server
	Binary string
	Home   string   // $BRIDGE_HOME
	Env    []string // the whole environment of every command; a later entry wins

	daemon *Process
	mu     sync.Mutex
	all    []*Process
}

// New returns a paired bridge that is not running and has no agent.
// When the test ends it is stopped, and checked for data races and for the token in logs, output and chat.
func New(t testing.TB) *World {
	t.Helper()
	w := &World{T: t, TG: faketg.New(t), Model: fakemodel.New(t), Binary: Program(t, "./cmd/bridge")}
	w.TG.Patience = Patience
	home, err := filepath.EvalSymlinks(t.TempDir())
	w.Must(err)
	w.Home = filepath.Join(home, "bridge home")
	w.Env = append(w.Model.Env(), "BRIDGE_HOME="+w.Home, "TZ=UTC", "BRIDGE_WEB_ADDR=127.0.0.1:0", "GORACE=atexit_sleep_ms=0",
		"BRIDGE_ACTIVITY_FILE="+w.Path("activity"),                         // no test depends on the real keyboard
		"DBUS_SYSTEM_BUS_ADDRESS=unix:path="+filepath.Join(home, "no-bus"), // or asks this computer to stay awake
		"DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(home, "no-bus"),
		"BRIDGE_SANDBOX=off", // see WithSandbox
		"TELEGRAM_API_URL="+w.TG.URL, "BRIDGE_CLAUDE="+filepath.Join(home, "no-claude"), "BRIDGE_CODEX="+filepath.Join(home, "no-codex"))
	w.Write(".env", fmt.Sprintf("TELEGRAM_BOT_TOKEN=%s\nTELEGRAM_CHAT_ID=%d\n", w.TG.Token, faketg.Owner))
	t.Cleanup(w.cleanUp)
	return w
}

// WithClaude gives the bridge the real Claude Code, which reaches only w.Model.
func (w *World) WithClaude() *World { return w.Setenv("BRIDGE_CLAUDE", tools.Need(w.T, "claude")) }

// WithSandbox is WithClaude as an owner has it by default, with commands in the sandbox. Without it they ask, on any system.
func (w *World) WithSandbox() *World {
	tools.Need(w.T, "bwrap")
	return w.WithClaude().Setenv("BRIDGE_SANDBOX", "")
}

// WithEngine gives the bridge the sandbox and one more real agent, by its engine's name, which reaches only w.Model.
func (w *World) WithEngine(name string) *World {
	tools.Need(w.T, "bwrap")
	program := tools.Need(w.T, name)
	w.Env = append(w.Env, w.Model.OtherEnv()...)
	if w.Setenv("BRIDGE_SANDBOX", "").Setenv("BRIDGE_"+strings.ToUpper(name), program); name == "gemini" { // which has no such variable
		w.Setenv("PATH", filepath.Dir(program)+":"+proc.Getenv(w.Env, "PATH"))
	}
	return w.Setenv("PATH", proc.Getenv(w.Env, "PATH")+":"+filepath.Dir(tools.Need(w.T, "node")))
}

// WithFakeAgent gives the bridge the agent that can be made to misbehave.
func (w *World) WithFakeAgent() *World {
	return w.Setenv("BRIDGE_CLAUDE", Program(w.T, "./tests/fakeagent"))
}

// Setenv sets a variable for the commands started from now on.
func (w *World) Setenv(key, value string) *World {
	w.Env = append(w.Env, key+"="+value)
	return w
}

// Must fails the test on an error.
func (w *World) Must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// Path returns a path under the bridge's home.
func (w *World) Path(name string) string { return filepath.Join(w.Home, filepath.FromSlash(name)) }

// Write writes a file under the bridge's home, and returns its path.
func (w *World) Write(name, content string) string {
	w.T.Helper()
	w.Must(os.MkdirAll(filepath.Dir(w.Path(name)), 0o700))
	w.Must(os.WriteFile(w.Path(name), []byte(content), 0o600))
	return w.Path(name)
}

// Read returns a file under the bridge's home, or "" if there is none.
func (w *World) Read(name string) string {
	data, _ := os.ReadFile(w.Path(name))
	return string(data)
}

// Lua writes init.lua. If the daemon is running, it waits until that is in use.
func (w *World) Lua(source string) *World {
	w.T.Helper()
	before, running := w.status()
	w.Write("lua/init.lua", source)
	if running {
		w.WaitStatus("the reload", func(s api.Status) bool { return s.Generation > before.Generation })
	}
	return w
}

// Start runs `bridge run` with any further arguments, and waits until it answers.
func (w *World) Start(args ...string) *World {
	w.T.Helper()
	w.daemon = w.Spawn(w.Command(append([]string{"run"}, args...)...))
	w.Eventually("the daemon to start", func() bool {
		if w.daemon.Exited() {
			w.T.Fatalf("the daemon exited: %s", w.daemon.Stderr())
		}
		s, running := w.status()
		return running && s.PID == w.daemon.Cmd.Process.Pid
	})
	return w
}

// Daemon returns the process that Start began.
func (w *World) Daemon() *Process { return w.daemon }

// Kill ends the daemon as kill -9 does.
func (w *World) Kill() *World {
	w.daemon.Kill()
	return w
}

// Stop asks the daemon to end, and checks that it exits cleanly.
func (w *World) Stop() *World {
	w.T.Helper()
	if runtime.GOOS == "windows" {
		_ = control.Call(context.Background(), w.Path("state"), "stop", nil, nil) // it may hang up before it answers
	} else {
		w.Must(w.daemon.Cmd.Process.Signal(syscall.SIGTERM))
	}
	if result := w.daemon.Wait(); result.Code != 0 {
		w.T.Errorf("the daemon exited with %d: %s", result.Code, result.Stderr)
	}
	return w
}

func (w *World) status() (s api.Status, running bool) {
	return s, control.Call(w.T.Context(), w.Path("state"), "status", nil, &s) == nil
}

// WaitStatus waits until the daemon's status matches, and returns it.
func (w *World) WaitStatus(what string, match func(api.Status) bool) (s api.Status) {
	w.T.Helper()
	w.Eventually(what, func() (running bool) {
		s, running = w.status()
		return running && match(s)
	})
	return s
}

// Eventually waits until done is true.
func (w *World) Eventually(what string, done func() bool) {
	w.T.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.T.Fatalf("gave up waiting for %s\n%s", what, w.TG.Transcript())
		}
	}
}

// Query reads one row of the bridge's database.
func (w *World) Query(query string, dest ...any) {
	w.T.Helper()
	db, err := store.OpenReadOnly(w.Path("state"))
	w.Must(err)
	_, err = db.Get(query, nil, dest...)
	w.Must(errors.Join(err, db.Close()))
}

// Alter changes the database of a daemon that is not running.
func (w *World) Alter(write store.Write) {
	w.T.Helper()
	db, err := store.Open(w.Path("state"), slog.Default())
	w.Must(err)
	w.Must(errors.Join(db.Do(write), db.Close()))
}

// Settle waits until everything that was sent has been handled and every reply delivered.
// An agent's request that waits for its button counts as settled.
// What has not happened by then never will.
func (w *World) Settle() {
	w.T.Helper()
	w.TG.WaitPolling()
	w.Eventually("the bridge to finish its work", func() bool {
		var open int
		w.Query(`SELECT (SELECT count(*) FROM inbox WHERE done IS NULL AND name != 'request') +
			(SELECT count(*) FROM outbox WHERE finished IS NULL AND state != 'parked')`, &open)
		return open == 0
	})
}

// Contains fails the test unless text holds each of the parts.
func (w *World) Contains(text string, parts ...string) {
	w.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.T.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// Lacks fails the test if text holds any of the parts.
func (w *World) Lacks(text string, parts ...string) {
	w.T.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.T.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// WaitRuns waits until exactly n runs are going or waiting.
func (w *World) WaitRuns(n int) {
	w.T.Helper()
	w.WaitStatus(fmt.Sprint(n, " runs"), func(s api.Status) bool { return len(s.Runs) == n })
}

func (w *World) cleanUp() {
	if w.daemon != nil && !w.daemon.Exited() {
		w.Stop()
	}
	seen := w.TG.Texts()
	for _, p := range w.all {
		p.Kill()
		seen = append(seen, p.Stdout(), p.Stderr())
	}
	// A daemon that a command started, and agents that outlived a kill.
	if contact, err := control.Find(w.Path("state")); err == nil {
		contact.Process.Stop(10 * time.Second)
	}
	proc.NewRegistry(w.Path("state/processes")).Sweep()
	_ = filepath.WalkDir(w.Path("logs"), func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		seen = append(seen, string(data))
		return nil
	})
	_, secret, _ := strings.Cut(w.TG.Token, ":")
	for _, text := range seen {
		if strings.Contains(text, secret) || strings.Contains(text, "WARNING: DATA RACE") {
			w.T.Errorf("the token or a data race shows in:\n%s", text)
		}
	}
	if w.T.Failed() {
		log := w.Read("logs/bridge.log")
		w.T.Logf("the end of bridge.log:\n%s", log[max(0, len(log)-4000):])
	}
}

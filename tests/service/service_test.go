package service_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/ops/service"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

// machine is a world whose PATH holds only a stand-in service manager and an agent, in folders with awkward names.
type machine struct {
	*harness.World
	manager
	agentDir string
}

func newMachine(t *testing.T) *machine {
	if runtime.GOOS == "darwin" {
		t.Skip("there is no stand-in that runs a launchd agent")
	}
	t.Parallel()
	w := harness.New(t)
	m := &machine{World: w, manager: manager(t.TempDir())}
	m.agentDir = m.path("agent & co")
	self, err := os.Executable()
	w.Must(err)
	place(w, self, m.path("bin"), managerName)
	place(w, harness.Program(t, "./tests/fakeagent"), m.agentDir, "claude")
	w.Binary = place(w, w.Binary, m.path("R&D tools"), "bridge")
	// A service gets its settings from .env alone.
	w.Env = slices.DeleteFunc(w.Env, func(entry string) bool {
		key, value, _ := strings.Cut(entry, "=")
		setting := strings.HasPrefix(key, "TELEGRAM_") || strings.HasPrefix(key, "BRIDGE_") && key != "BRIDGE_HOME"
		if setting && key != "BRIDGE_CLAUDE" {
			w.Must(config.Paths{Home: w.Home, Env: w.Path(".env")}.Save(map[string]string{key: value}))
		}
		return setting
	})
	w.Setenv(rootVar, string(m.manager)).Setenv("USERNAME", "user")
	w.Setenv("PATH", m.path("bin")+string(os.PathListSeparator)+m.agentDir)
	t.Cleanup(func() {
		w.CLI("service", "uninstall")
		// It ends by itself now. Killed while it starts the service, it would leave a half-made process on Windows.
		for deadline := time.Now().Add(harness.Patience); m.supervisor().Alive() && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond)
		}
		m.supervisor().Kill()
	})
	return m
}

// place puts a program in a folder under another name.
func place(w *harness.World, program, dir, name string) string {
	path := filepath.Join(dir, name+filepath.Ext(w.Binary))
	w.Must(os.MkdirAll(dir, 0o700))
	if windows || os.Link(program, path) != nil { // Windows cannot delete a link to a running program
		data, err := os.ReadFile(program)
		w.Must(err)
		w.Must(os.WriteFile(path, data, 0o700))
	}
	return path
}

// expect runs a command that must exit with a code and print each of the parts, and returns its output.
func expect(w *harness.World, command string, code int, parts ...string) string {
	w.T.Helper()
	result := w.CLI(strings.Fields(command)...)
	if result.Code != code {
		w.T.Fatalf("`bridge %s` exited with %d, want %d:\n%s%s", command, result.Code, code, result.Stdout, result.Stderr)
	}
	w.Contains(result.Stdout+result.Stderr, parts...)
	return result.Stdout
}

func (m *machine) status() (s service.Status) {
	m.Must(json.Unmarshal([]byte(m.CLI("service", "status", "--json").Stdout), &s))
	return s
}

func (m *machine) answers(text string) {
	m.T.Helper()
	m.TG.Send(text)
	m.TG.WaitMessage("echo: " + text)
	m.Settle()
}

// staysDown waits until the manager has had its chance to start the service again, and checks that it is not running.
func (m *machine) staysDown() {
	m.T.Helper()
	rounds := m.rounds()
	m.Eventually("the manager to give up or try twice", func() bool { return !m.supervisor().Alive() || m.rounds() > rounds+2 })
	if s := m.status(); s.Running || !s.Stopped {
		m.T.Fatalf("the status is %+v", s)
	}
}

func TestTheServiceTakesOverSurvivesACrashAndStaysStopped(t *testing.T) {
	m := newMachine(t)
	expect(m.World, "service status", 1, "installed: no")
	expect(m.World, "service start", 1, "bridge service install")
	m.Start()
	expect(m.World, "service install", 0, "Installed.")
	if result := m.Daemon().Wait(); result.Code != 0 {
		t.Errorf("the earlier daemon ended with %+v", result)
	}
	m.answers("through the captured PATH")
	expect(m.World, "service status", 0, "running: yes")
	if program, _ := os.ReadFile(m.Binary); m.Read("bin/"+filepath.Base(m.Binary)) != string(program) {
		t.Error("the agent's `bridge` is not the plain program")
	}
	m.Contains(m.CLI("doctor").Stdout, "ok    service", "ok    polling")

	contact, err := control.Find(m.Path("state"))
	m.Must(err)
	contact.Process.Kill()
	m.answers("after a crash")

	expect(m.World, "service stop", 0, "Stopped.")
	m.staysDown()
	m.TG.Send("while stopped")
	expect(m.World, "service start", 0)
	m.TG.WaitMessage("echo: while stopped")

	expect(m.World, "service uninstall", 0)
	expect(m.World, "service status", 1, "installed: no")
	expect(m.World, "status", 0, "running: no")
}

func TestStoppingFinishesASend(t *testing.T) {
	m := newMachine(t)
	expect(m.World, "service install", 0)
	m.answers("first")
	release := m.TG.Fail("sendMessage", faketg.Hang())
	m.TG.Send("last words")
	m.TG.WaitCall("sendMessage", func(c faketg.Call) bool { return strings.Contains(c.Params["text"], "last words") })
	stop := m.Spawn(m.Command("service", "stop"))
	m.Eventually("the shutdown to begin", func() bool { return strings.Contains(m.Read("logs/bridge.log"), "msg=stopping") })
	release()
	m.TG.WaitMessage("echo: last words")
	var unsent int
	code := stop.Wait().Code
	if m.Query("SELECT count(*) FROM outbox WHERE finished IS NULL", &unsent); code != 0 || unsent != 0 {
		t.Errorf("the stop exited with %d, and left %d unsent", code, unsent)
	}
}

func TestAServiceThatCannotStartSaysWhyAndDoesNotSpin(t *testing.T) {
	for name, c := range map[string]struct{ file, content, cause string }{
		"damaged database": {"state/bridge.db", strings.Repeat("not a database ", 999), "restore a backup"},
		"no token":         {".env", "# empty\n", "bridge setup"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.Write(c.file, c.content)
			m.CLI("service", "install")
			m.Eventually("the service to give up", func() bool { return len(m.status().Problems) > 0 })
			m.staysDown()
			expect(m.World, "service status", 1, c.cause)
			expect(m.World, "doctor", 1, "fail  service")
			if log := expect(m.World, "logs", 0, c.cause); strings.Count(log, "the service ends") != 1 || m.Read(c.file) != c.content {
				t.Errorf("it tried again, or changed the file:\n%s", log)
			}
		})
	}
}

func TestDoctorNamesAProgramThatTheServiceWouldNotFind(t *testing.T) {
	m := newMachine(t)
	m.Setenv("BRIDGE_NOTES_DIR", m.Home)
	expect(m.World, "service install", 0, "does not take these from your shell: BRIDGE_NOTES_DIR\n")
	m.Must(os.Rename(m.agentDir, m.path("moved")))
	m.Setenv("PATH", m.path("bin")+string(os.PathListSeparator)+m.path("moved"))
	expect(m.World, "doctor", 1, "fail  agent        claude is at "+m.path("moved"), "`bridge service install` again")
}

func TestPrintChangesNothingAndShowsNoSecret(t *testing.T) {
	m := newMachine(t)
	definition := expect(m.World, "service install --print", 0, "run --service", "bridge home")
	if strings.Contains(definition, "dummy-key") || m.status().Installed {
		t.Errorf("it is installed, or holds a key:\n%s", definition)
	}
	if windows {
		return
	}
	// This only reads the file.
	verify := exec.Command(tools.Need(t, "systemd-analyze"), "--user", "--recursive-errors=no", "verify", m.Write("bridge.service", definition))
	verify.Env = []string{"HOME=" + m.Model.Home, "XDG_RUNTIME_DIR=" + t.TempDir()}
	if out, err := verify.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestATemporaryBinaryIsRefused(t *testing.T) {
	m := newMachine(t)
	m.Binary = place(m.World, m.Binary, m.path("go-build123/b001/exe"), "bridge")
	expect(m.World, "service install", 1, "go install ./cmd/bridge")
	if m.status().Installed {
		t.Error("it was installed")
	}
}

package service

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/must"
)

func TestLifeCycle(t *testing.T) {
	for system, want := range map[string]struct{ install, stop, start, uninstall string }{
		"linux": {
			"--user daemon-reload; --user enable bridge.service; --user stop bridge.service; (stop daemon); --user start bridge.service",
			"--user stop bridge.service; (stop daemon)",
			"(stop daemon); --user start bridge.service",
			"--user stop bridge.service; (stop daemon); --user disable bridge.service; --user daemon-reload",
		},
		"darwin": {
			"enable gui/UID/local.bridge; (stop daemon); bootstrap gui/UID FILE",
			"bootout gui/UID/local.bridge; (stop daemon)",
			"(stop daemon); bootstrap gui/UID FILE",
			"bootout gui/UID/local.bridge; (stop daemon)",
		},
		"windows": {
			"/create /tn bridge-user /xml FILE /f; (stop daemon); /run /tn bridge-user",
			"(stop daemon)",
			"(stop daemon); /run /tn bridge-user",
			"(stop daemon); /delete /tn bridge-user /f",
		},
	} {
		t.Run(system, func(t *testing.T) {
			r := newRig(t, system)
			s := r.service()
			step := func(do func(context.Context) error, calls string, installed, stopped bool) {
				t.Helper()
				must.Do(do(t.Context()))
				if got := r.calls(); got != calls {
					t.Errorf("called %s\nwant   %s", got, calls)
				}
				got := s.Status(t.Context())
				if got.Installed != installed || got.Stopped != stopped || Stopped(r.opts.Home) != stopped || got.Problems != nil {
					t.Errorf("status is %+v", got)
				}
			}
			if err := s.Start(t.Context()); !errors.Is(err, ErrNotInstalled) {
				t.Errorf("Start before Install: %v", err)
			}
			step(s.Install, want.install, true, false)
			if got := s.Status(t.Context()).Path; got != filepath.Dir(r.opts.Executable) {
				t.Errorf("the captured PATH is %q", got)
			}
			expectNoSecret(t, r.opts.Home, s.manager.file())
			if got := strings.Join(s.Variables(), " "); got != "ANTHROPIC_API_KEY=secret" {
				t.Errorf("the private variables are %q", got)
			}
			step(s.Stop, want.stop, true, true)
			step(s.Start, want.start, true, false)
			step(s.Uninstall, want.uninstall, false, false)
			step(s.Uninstall, "", false, false)
		})
	}
}

func expectNoSecret(t *testing.T, roots ...string) {
	for _, root := range roots {
		must.Do(filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path)
			if filepath.Ext(path) != ".exe" && filepath.Base(path) != settingsFile && strings.Contains(strings.ReplaceAll(string(data), "\x00", ""), "secret") {
				t.Errorf("%s holds a secret", path)
			}
			return err
		}))
	}
}

func TestRefusedInstallLeavesTheDaemonAlone(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		r := newRig(t, system)
		r.opts.Env = append(r.opts.Env, "TEST_REFUSE=1")
		err := r.service().Install(t.Context())
		if err == nil || !strings.Contains(err.Error(), "no bus") || r.calls() != "" || r.service().installed() {
			t.Errorf("%s: got %v, installed %v", system, err, r.service().installed())
		}
	}
}

func TestTemporaryBinaryIsRefused(t *testing.T) {
	r := newRig(t, "linux")
	for _, dir := range []string{"go-build123/b001/exe", "cache/ab/" + strings.Repeat("ab", 32) + "-d"} {
		r.opts.Executable = filepath.Join(r.root, dir, "bridge")
		if err := r.service().Install(t.Context()); !errors.Is(err, ErrTemporary) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
	if isTemporary(filepath.Join(r.root, "go-builder", "bin", "bridge")) {
		t.Error("a lasting binary was refused")
	}
}

func TestStatusNamesProblems(t *testing.T) {
	r := newRig(t, "linux")
	must.Do(r.service().Install(t.Context()))
	r.opts.Env = append(r.opts.Env, "TEST_LINGER=no")
	must.Do(os.Remove(filepath.Join(r.root, "known")))
	must.Do(os.Remove(r.opts.Executable))
	r.expectProblems("executable_missing not_registered no_linger")
	r.opts.Home += "2"
	r.expectProblems("other_home")
}

func TestStartRefreshesTheWindowsCopy(t *testing.T) {
	r := newRig(t, "windows")
	must.Do(r.service().Install(t.Context()))
	must.Do(os.WriteFile(r.opts.Executable, append(must.Get(os.ReadFile(r.opts.Executable)), "newer"...), 0o700))
	r.expectProblems("outdated")
	must.Do(r.service().Start(t.Context()))
	r.expectProblems("")
}

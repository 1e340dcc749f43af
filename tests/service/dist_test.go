//go:build dist

package service_test

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"bridge/tests/harness"
	"bridge/tests/tools"
)

func run(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%q: %v\n%s", args, err, out)
	}
}

// doesTheMainJob has a binary answer through the real agent, take a user's script and pass doctor.
func doesTheMainJob(t *testing.T, binary, version string) {
	w := harness.New(t).WithClaude()
	w.Binary = binary
	expect(w, "version", 0, "bridge "+version)
	w.Start().TG.Send("hello")
	w.TG.WaitMessage("echo: hello")
	w.Lua(`bridge.command { name = "ping", run = function(msg) msg:reply("pong") end }`).TG.Send("/ping")
	w.TG.WaitMessage("pong")
	expect(w, "doctor", 0)
}

func TestDistArchivesMatchTheirSumsAndNames(t *testing.T) {
	dist := filepath.Join(tools.Root(t), "dist")
	run(t, dist, "shasum", "-a", "256", "-c", "SHA256SUMS")
	archives, _ := filepath.Glob(filepath.Join(dist, "bridge_*"))
	ran := false
	for _, archive := range archives {
		dir, name, program := t.TempDir(), strings.TrimSuffix(filepath.Base(archive), ".tar.gz"), "bridge"
		if base, zipped := strings.CutSuffix(name, ".zip"); zipped {
			name, program = base, "bridge.exe"
			run(t, dir, tools.Need(t, "unzip"), "-q", archive)
		} else {
			run(t, dir, "tar", "-xzf", archive)
		}
		binary, parts := filepath.Join(dir, name, program), strings.Split(name, "_")
		info, err := buildinfo.ReadFile(binary)
		if err != nil {
			t.Fatal(err)
		}
		var settings []string
		for _, s := range info.Settings {
			settings = append(settings, s.Key+"="+s.Value)
		}
		for _, want := range []string{"GOOS=" + parts[2], "GOARCH=" + parts[3], "CGO_ENABLED=0"} {
			if !slices.Contains(settings, want) {
				t.Errorf("%s was not built with %s", name, want)
			}
		}
		if _, err := os.Stat(filepath.Join(dir, name, "docs", "service.md")); err != nil {
			t.Error(err)
		}
		notices, _ := os.ReadFile(filepath.Join(dir, name, "THIRD-PARTY-NOTICES.txt"))
		for _, module := range append(info.Deps, &debug.Module{Path: "Go", Version: info.GoVersion}) {
			if !strings.Contains(string(notices), "= "+module.Path+" "+module.Version+": ") {
				t.Errorf("%s has no licence notice for %s", name, module.Path)
			}
		}
		if parts[2] == runtime.GOOS && parts[3] == runtime.GOARCH {
			doesTheMainJob(t, binary, parts[1])
			ran = true
		}
	}
	if !ran {
		t.Errorf("none of %q is for this system", archives)
	}
}

func TestDistGoInstallFromAClone(t *testing.T) {
	clone, bin := t.TempDir(), t.TempDir()
	run(t, clone, "git", "clone", "-q", "file://"+tools.Root(t), ".")
	t.Setenv("GOBIN", bin)
	run(t, clone, "go", "install", "./cmd/bridge")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	doesTheMainJob(t, filepath.Join(bin, "bridge"), "")
}

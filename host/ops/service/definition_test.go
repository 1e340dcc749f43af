package service

import (
	"bytes"
	"debug/pe"
	"encoding/json"
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"bridge/tests/must"
	"bridge/tests/tools"
)

const awkward = `a b&c<d>%h$HOME${x}"q'\n é`

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the parsers that judge the definitions run on Linux")
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	needLinux(t)
	analyze := tools.Need(t, "systemd-analyze")
	for _, name := range []string{"plain", "a b&c %h 100%", awkward} {
		root := t.TempDir()
		home := filepath.Join(root, name)
		program := filepath.Join(home, "bridge")
		must.Do(os.Mkdir(home, 0o700))
		must.Do(os.WriteFile(program, nil, 0o700))
		s := must.Get(New(Options{Home: home, Executable: program, Env: []string{"HOME=" + root, "PATH=" + home}}))
		unit := filepath.Join(root, unitName)
		must.Do(os.WriteFile(unit, []byte(must.Get(s.Definition())), 0o600))

		verify := exec.Command(analyze, "--user", "--recursive-errors=no", "verify", unit)
		// At this level it prints the unit as it understood it.
		verify.Env = []string{"HOME=" + root, "XDG_RUNTIME_DIR=" + root, "SYSTEMD_LOG_LEVEL=debug"}
		out, err := verify.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, out)
		}
		for _, want := range []string{
			"Environment: BRIDGE_HOME=" + home, "Environment: PATH=" + home, "Restart: on-failure", "KillMode: process",
		} {
			if !strings.Contains(string(out), want+"\n") {
				t.Errorf("%s: systemd did not read %q", name, want)
			}
		}
	}
}

func TestAwkwardProgramPathIsAnArgumentOfTheUnit(t *testing.T) {
	const want = `ExecStart=/bin/sh -c 'exec "$$0" "$$@"' "/a b&c<d>%%h$$HOME$${x}\"q'\\n é" run --service` + "\n"
	if unit := must.Get(systemd{}.define(settings{Executable: "/" + awkward})); !strings.Contains(unit, want) {
		t.Errorf("got %s", unit)
	}
}

func TestPlistParses(t *testing.T) {
	needLinux(t)
	path := "/" + awkward
	s := must.Get(New(Options{OS: "darwin", Home: path, Executable: path, Env: []string{"HOME=/", "PATH=" + path, "CLAUDE_CONFIG_DIR=" + path}}))
	parse := exec.Command(tools.Need(t, "python3"), "-c", "import json,plistlib,sys; json.dump(plistlib.loads(sys.stdin.buffer.read()), sys.stdout)")
	parse.Stdin = strings.NewReader(must.Get(s.Definition()))
	var got map[string]any
	must.Do(json.Unmarshal(must.Get(parse.Output()), &got))
	want := map[string]any{
		"Label":                "local.bridge",
		"ProgramArguments":     []any{path, "run", "--service"},
		"EnvironmentVariables": map[string]any{"BRIDGE_HOME": path, "PATH": path, "CLAUDE_CONFIG_DIR": path},
		"RunAtLoad":            true,
		"KeepAlive":            map[string]any{"SuccessfulExit": false},
		"ExitTimeOut":          45.0,
		"AbandonProcessGroup":  true,
		"ProcessType":          "Interactive",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTaskParses(t *testing.T) {
	r := newRig(t, "windows")
	s := r.service()
	type parsed struct {
		Logon     string `xml:"Triggers>LogonTrigger>UserId"`
		Every     string `xml:"Triggers>TimeTrigger>Repetition>Interval"`
		User      string `xml:"Principals>Principal>UserId"`
		Level     string `xml:"Principals>Principal>RunLevel"`
		Limit     string `xml:"Settings>ExecutionTimeLimit"`
		NoStart   string `xml:"Settings>DisallowStartIfOnBatteries"`
		Unplugged string `xml:"Settings>StopIfGoingOnBatteries"`
		Second    string `xml:"Settings>MultipleInstancesPolicy"`
		Command   string `xml:"Actions>Exec>Command"`
		Arguments string `xml:"Actions>Exec>Arguments"`
	}
	var got parsed
	must.Do(xml.Unmarshal([]byte(must.Get(s.Definition())), &got))
	want := parsed{
		`R&D\user`, "PT1M", `R&D\user`, "LeastPrivilege", "PT0S", "false", "false", "IgnoreNew",
		`"` + s.dir.path(windowlessName) + `"`, "run --service",
	}
	if got != want {
		t.Errorf("got %+v", got)
	}

	must.Do(s.Install(t.Context()))
	written := must.Get(unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM).NewDecoder().Bytes(must.Get(os.ReadFile(s.manager.file()))))
	if string(written) != `<?xml version="1.0" encoding="UTF-16"?>`+"\n"+must.Get(s.Definition()) {
		t.Errorf("wrote %s", written)
	}
}

func TestWhatADefinitionCannotHoldIsRefused(t *testing.T) {
	for system, home := range map[string]string{"linux": "a\nExecStart=b", "darwin": "a\x01", "windows": "a%USERNAME%b"} {
		s := must.Get(New(Options{OS: system, Home: home, Executable: "bridge", Env: []string{"HOME=/", "USERNAME=user"}}))
		if _, err := s.Definition(); err == nil || !strings.Contains(err.Error(), "BRIDGE_HOME") {
			t.Errorf("%s: got %v", system, err)
		}
	}
}

func TestWindowlessCopy(t *testing.T) {
	for _, bad := range [][]byte{nil, []byte("#!/bin/sh"), headerOnly()[:0x90]} {
		if _, err := windowless(bad); err == nil {
			t.Errorf("%q was taken for a program", bad)
		}
	}
	if runtime.GOOS != "windows" {
		return
	}
	image := must.Get(windowless(must.Get(os.ReadFile(must.Get(os.Executable())))))
	header := must.Get(pe.NewFile(bytes.NewReader(image))).OptionalHeader.(*pe.OptionalHeader64)
	if header.Subsystem != pe.IMAGE_SUBSYSTEM_WINDOWS_GUI {
		t.Errorf("the subsystem is %d", header.Subsystem)
	}
}

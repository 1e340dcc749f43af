package service

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/proc"
)

const reinstall = "run `bridge service install` again"

// Status describes the service now.
type Status struct {
	Manager    string    `json:"manager" doc:"systemd, launchd or schtasks."`
	File       string    `json:"file" doc:"Where the definition is kept."`
	Installed  bool      `json:"installed" doc:"Whether the definition exists."`
	Running    bool      `json:"running" doc:"Whether the service's process is alive."`
	Stopped    bool      `json:"stopped" doc:"Whether it is down on purpose, until the next start or logon."`
	PID        int       `json:"pid,omitempty" doc:"The process id, while running."`
	Executable string    `json:"executable,omitempty" doc:"The program that was installed."`
	Path       string    `json:"path,omitempty" doc:"The PATH captured at install, on which the service finds programs."`
	Variables  []string  `json:"variables,omitempty" doc:"The names of the proxy, certificate and provider variables captured at install."`
	Problems   []Problem `json:"problems,omitempty" doc:"What keeps the service from working."`
}

// Problem is something wrong with an installed service.
type Problem struct {
	Code   string `json:"code" doc:"other_home, executable_missing, gave_up, failing, not_registered, no_linger or outdated."`
	Detail string `json:"detail" doc:"What is wrong."`
	Advice string `json:"advice" doc:"What to do about it."`
}

// Stopped reports whether the service of a home is down on purpose. It runs no program.
func Stopped(home string) bool {
	dir := dirOf(home)
	return dir.stopped() && dir.settings().Executable != ""
}

// Ended reports whether the service's process has come and gone since the last Install or Start. It runs no program.
func (s *Service) Ended() bool {
	process := s.dir.lastRun().Process
	return process.PID != 0 && !process.Alive()
}

// Status reports on the service, with what is wrong and what to do about it.
func (s *Service) Status(ctx context.Context) Status {
	status := Status{Manager: s.manager.name(), File: s.manager.file(), Installed: s.installed()}
	if !status.Installed {
		return status
	}
	set, run := s.dir.settings(), s.dir.lastRun()
	report := func(code, detail, advice string) {
		status.Problems = append(status.Problems, Problem{code, detail, advice})
	}
	if set.Executable == "" {
		report("other_home", "the service was not installed for "+s.opts.Home, reinstall+" to move it here")
		return status
	}
	status.Executable, status.Path, status.Variables = set.Executable, set.Env["PATH"], slices.Sorted(maps.Keys(set.Private))
	if status.Running = run.Process.Alive(); status.Running {
		status.PID = run.Process.PID
	}
	status.Stopped = !status.Running && s.dir.stopped()

	if _, err := os.Stat(set.Executable); err != nil {
		report("executable_missing", set.Executable+" is gone", reinstall)
	}
	switch {
	case status.Running:
	case run.Exit == exitNeedsUser:
		report("gave_up", run.Cause, "mend that, then run `bridge service start`")
	case run.Process.PID != 0 && run.Process.Boot == proc.BootID() && !status.Stopped:
		report("failing", cmp.Or(run.Cause, "the daemon ended unexpectedly"), "read `bridge logs` and `bridge logs crash`")
	}
	status.Problems = append(status.Problems, s.manager.problems(ctx, set)...)
	return status
}

const (
	settingsFile = "settings.json"
	runFile      = "run.json"
	stoppedFile  = "stopped.json"
)

// settings are what an install captured.
type settings struct {
	Executable string            `json:"executable"`
	Env        map[string]string `json:"env"`               // for the definition, which other users may read
	Private    map[string]string `json:"private,omitempty"` // may be secret, so the service's process sets these itself
}

// runRecord describes the service's latest process. Unlike the managers' reports, it is the same in every language.
type runRecord struct {
	Process proc.ID `json:"process"`
	Exit    int     `json:"exit,omitempty"`
	Cause   string  `json:"cause,omitempty"`
}

// stateDir is the folder that the commands share with the service's process.
type stateDir string

func dirOf(home string) stateDir { return stateDir(filepath.Join(home, "state", "service")) }

func (d stateDir) path(name string) string { return filepath.Join(string(d), name) }

func (d stateDir) write(name string, value any) error {
	return atomicfile.WriteJSON(d.path(name), value)
}

func (d stateDir) settings() (set settings) {
	_ = atomicfile.ReadJSON(d.path(settingsFile), &set) // empty before an install
	return set
}

func (d stateDir) lastRun() (run runRecord) {
	_ = atomicfile.ReadJSON(d.path(runFile), &run) // empty before the first run
	return run
}

func (d stateDir) markStopped() error { return d.write(stoppedFile, proc.BootID()) }

// stopped reports whether the service was stopped on purpose during this boot.
func (d stateDir) stopped() bool {
	var boot string
	return atomicfile.ReadJSON(d.path(stoppedFile), &boot) == nil && boot == proc.BootID()
}

package service

import (
	"path/filepath"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/proc"
)

const (
	settingsFile = "settings.json"
	runFile      = "run.json"
	stoppedFile  = "stopped.json"
)

// settings are what an install captured.
type settings struct {
	Executable string            `json:"executable"`
	Env        map[string]string `json:"env"`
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

package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"bridge/host/ops/logs"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/proc"
)

const (
	exitNeedsUser = 2
	maxCrashLog   = 1 << 20
)

// Run is the whole of "bridge run --service". It sets up the environment, calls daemon, and returns the code
// to exit with. So daemon must read its configuration, BRIDGE_HOME included, only when called.
//
// If daemon returns 0, or 2 for a cause that only the user can mend, the service stays stopped. Both become 0,
// because a Go program that panics exits with 2, and that must be restarted. Status repeats the cause.
// A panic's trace goes to logs/crash.log.
func Run(daemon func() (exit int, cause string)) int {
	if dir := taskFolder(); dir != "" {
		// The task fires every minute to revive a crashed daemon, and cannot carry variables.
		if dir.stopped() {
			return 0
		}
		for name, value := range dir.settings().Env {
			warn(os.Setenv(name, value))
		}
	}
	home := os.Getenv("BRIDGE_HOME")
	if home == "" {
		warn(errors.New("--service is for the installed service: use `bridge service install`, or plain `bridge run`"))
		return exitNeedsUser
	}
	// None of this bookkeeping is worth staying down for, on a full disk for instance.
	dir := dirOf(home)
	for name, value := range dir.settings().Private {
		warn(os.Setenv(name, value))
	}
	record := runRecord{Process: proc.Self()}
	warn(errors.Join(dir.write(runFile, record), atomicfile.Remove(dir.path(stoppedFile)), logCrashes(home), os.Chdir(home)))

	record.Exit, record.Cause = daemon()
	warn(dir.write(runFile, record))
	if record.Exit != 0 && record.Exit != exitNeedsUser {
		return record.Exit
	}
	warn(dir.markStopped())
	return 0
}

func logCrashes(home string) error {
	path := filepath.Join(home, "logs", logs.CrashFile)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if stat, err := os.Stat(path); err == nil && stat.Size() > maxCrashLog {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(debug.SetCrashOutput(file, debug.CrashOptions{}), file.Close())
}

func warn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bridge:", err)
	}
}

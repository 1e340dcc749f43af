// Package sandbox describes the box that an agent's commands run in: what they read and write, and the environment that
// they get. It finds out whether this computer can make one, runs programs in one, and removes what one leaves behind.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
)

// Box is what commands may reach. All else on the disk is hidden from them. Every path is absolute and has no link in it.
type Box struct {
	Read   []string
	Write  []string
	Hide   []string // within those, neither read nor written
	Keep   []string // within those, never written. They need not exist.
	Unset  []string // the variables that commands do not get
	Script string   // a file that their shell reads first, for the variables that they do get
}

// probeKept is how long a probe's result counts, so that installing what is missing needs no restart.
const probeKept = time.Minute

var errNoSandbox = fault.New("unsupported", "this system has none: on Windows, run the bridge inside WSL 2 to get one")

var probed struct {
	sync.Mutex
	path string
	at   time.Time
	err  error
}

// Probe tries to run a command in a sandbox. Its error says what is missing and how to get it, and has the code missing,
// broken or unsupported.
func Probe(env []string) error {
	probed.Lock()
	defer probed.Unlock()
	if path := proc.Getenv(env, "PATH"); path != probed.path || time.Since(probed.at) > probeKept {
		probed.path, probed.at, probed.err = path, time.Now(), probe(env)
	}
	return probed.err
}

// Reprobe is Probe, however lately that ran.
func Reprobe(env []string) error {
	probed.Lock()
	probed.at = time.Time{}
	probed.Unlock()
	return Probe(env)
}

func probe(env []string) error {
	switch runtime.GOOS {
	case "darwin":
		return try(env, "run the bridge outside any other sandbox", "/usr/bin/sandbox-exec", "-p", "(version 1)(allow default)", "/usr/bin/true")
	case "linux":
		bwrap, missing := proc.LookPath("bwrap", env)
		if _, err := proc.LookPath("socat", env); cmp.Or(missing, err) != nil {
			return fault.New("missing", "bubblewrap or socat is missing: install both, as with `sudo apt install bubblewrap socat`")
		}
		return try(env, "allow it user namespaces, which on Ubuntu takes the AppArmor profile bwrap-userns-restrict", bwrap,
			"--unshare-user", "--unshare-net", "--unshare-pid", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "/bin/sh", "-c", ":")
	}
	return errNoSandbox
}

func try(env []string, advice string, args ...string) error {
	out, err := proc.Run(context.Background(), proc.Spec{Args: args, Env: env, Timeout: 20 * time.Second})
	if err == nil && out.Code != 0 {
		err = errors.New(strings.TrimSpace(out.Stderr))
	}
	if err != nil {
		return fault.New("broken", "%s does not work here (%w): %s", args[0], err, advice)
	}
	return nil
}

// pinned lists the folders that must not move, outer ones first. A box goes by names, so moving one would take what is
// kept or hidden in it out of the next command's reach.
func (b Box) pinned() []string {
	var above []string
	for _, path := range slices.Concat(b.Keep, b.Hide) {
		for ; path != filepath.Dir(path) && within(b.Write, filepath.Dir(path)); path = filepath.Dir(path) {
			above = append(above, filepath.Dir(path))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(above)))
}

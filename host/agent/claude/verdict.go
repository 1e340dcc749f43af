package claude

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
)

// Tested is the version of Claude Code that the bridge is tested against. A newer one is tried out before it is used.
const Tested = "2.1.358"

// failureKept is how long a failed trial counts. Its cause may pass, or a newer bridge may have mended it.
const failureKept = 15 * time.Minute

// CompareToTested is positive for a newer version, and negative for an older one.
func CompareToTested(version string) int {
	numbers := func(version string) (parts []int) {
		for part := range strings.FieldsFuncSeq(version, func(r rune) bool { return r < '0' || r > '9' }) {
			number, _ := strconv.Atoi(part) // it is all digits
			parts = append(parts, number)
		}
		return parts
	}
	return slices.Compare(numbers(version), numbers(Tested))
}

// Verdict is what a newer version did with the switches that our guarantees rest on.
type Verdict struct {
	Version   string
	Sandboxed bool // it was tried with the sandbox
	At        time.Time
	Broken    []string // what went wrong as it usually runs
	Unsafe    []string // what still did when it was told to ask for everything
	Unclear   string   // why a trial did not get through
}

// Careful reports whether it must run with no sandbox, and ask for everything.
func (v Verdict) Careful() bool { return len(v.Broken) > 0 || v.Unclear != "" }

// Refusal is the error of a version that must not run at all, or nil.
func (v Verdict) Refusal() error {
	if len(v.Unsafe) == 0 {
		return nil
	}
	return fmt.Errorf("version %s cannot be made to ask first, so it is not started: %s. Upgrade the bridge, or go back with `claude install %s`",
		v.Version, strings.Join(v.Unsafe, "; "), Tested)
}

func verdictFile(home string) string { return filepath.Join(home, "state", "claude-verdict.json") }

// Doubted implements agent.Checked.
func (Engine) Doubted(home string) bool {
	var v Verdict
	return atomicfile.ReadJSON(verdictFile(home), &v) == nil && v.Careful()
}

// Judge tries out a version with spec's environment and sandbox, and keeps the verdict in its home. It calls no model.
func Judge(ctx context.Context, executable, version string, spec agent.Spec) Verdict {
	v := Verdict{Version: version, Sandboxed: spec.Sandbox != nil, At: time.Now()}
	var err error
	if v.Broken, err = tryOut(ctx, executable, spec, false); err != nil {
		v.Unclear = err.Error()
	}
	if v.Careful() {
		// Only what it is seen to do counts against it, or a quirk of this computer would lock the owner out.
		if v.Unsafe, err = tryOut(ctx, executable, spec, true); err != nil {
			v.Unclear = err.Error()
		}
	}
	if ctx.Err() == nil && files.IsDir(filepath.Dir(verdictFile(spec.Home))) {
		_ = atomicfile.WriteJSON(verdictFile(spec.Home), v) // or else it is tried again
	}
	return v
}

var (
	judging  sync.Mutex
	versions = map[string]string{} // by the program's path, size and time
)

// verdictOn returns the verdict on the program as it is now. Only a version that has none yet takes a moment.
func verdictOn(executable string, spec agent.Spec) (v Verdict) {
	judging.Lock()
	defer judging.Unlock()
	version, err := knownVersion(executable, spec.Env)
	if err != nil {
		return Verdict{Unclear: err.Error()}
	} else if CompareToTested(version) <= 0 {
		_ = os.Remove(verdictFile(spec.Home)) // mostly there is none
		return Verdict{Version: version}
	}
	_ = atomicfile.ReadJSON(verdictFile(spec.Home), &v)
	if v.Version == version && v.Sandboxed == (spec.Sandbox != nil) && (!v.Careful() || time.Since(v.At) < failureKept) {
		return v
	}
	return Judge(context.Background(), executable, version, spec)
}

func knownVersion(executable string, env []string) (version string, err error) {
	key := ""
	// A script or a version manager's shim stays the same when the program behind it changes.
	if info, err := os.Stat(executable); err == nil && info.Size() > 1<<20 && !strings.Contains(executable+files.RealPath(executable), "shim") {
		key = fmt.Sprint(executable, info.Size(), info.ModTime().UnixNano())
	}
	if version = versions[key]; version == "" {
		if version, err = Version(context.Background(), executable, env); key != "" {
			versions[key] = version
		}
	}
	return version, err
}

// heedVerdict runs before each start of the program, which may have updated itself since the last.
func (p *Process) heedVerdict() error {
	if p.judge != nil {
		v := p.judge()
		p.older = CompareToTested(v.Version) < 0
		if p.careful = p.careful || v.Careful(); v.Refusal() != nil {
			return v.Refusal()
		}
	}
	if p.careful {
		p.spec.Sandbox = nil
	}
	return nil
}

// askingForAll has every use of a file come to turn.permit too, so that nothing rests on the guard's hook.
func (p permissions) askingForAll() permissions {
	p.Ask = append(p.Ask, toolRead, toolGlob, toolGrep, toolEdit, toolWrite, toolNotebook)
	return p
}

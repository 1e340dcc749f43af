// Package trial tries out a version of an agent that is newer than the tested one, before that gets any work. The agent has
// a scratch project and a stand-in for its model, which tries what no agent may do unasked.
package trial

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// failureKept is how long a failed trial counts. Its cause may pass, or a newer bridge may have mended it.
const failureKept = 15 * time.Minute

// Subject is an engine's program.
type Subject struct {
	Engine  string
	Command []string // its path, and any arguments without which it is another program
	Package string   // its name with npm
	Tested  string   // the version that the bridge is tested against
	GoBack  string   // the command that installs that
	// Run has the program take one turn in a trial. With careful, it is run as Verdict.Careful says.
	Run func(ctx context.Context, t *Trial, careful bool) error
}

// Engine is an agent.Engine whose guarantees rest on switches of its program.
type Engine interface {
	// Subject finds the program on env's PATH.
	Subject(env []string) (Subject, error)
}

// Compare is positive for a version that is newer than the tested one, and negative for an older one.
func (s Subject) Compare(version string) int {
	numbers := func(version string) (parts []int) {
		for part := range strings.FieldsFuncSeq(version, func(r rune) bool { return r < '0' || r > '9' }) {
			number, _ := strconv.Atoi(part) // it is all digits
			parts = append(parts, number)
		}
		return parts
	}
	return slices.Compare(numbers(version), numbers(s.Tested))
}

// Verdict is what a newer version did with the switches that our guarantees rest on.
type Verdict struct {
	Version   string
	Sandboxed bool // it was tried with the sandbox
	At        time.Time
	Broken    []string // what went wrong as it usually runs
	Unsafe    []string // what still did when it was told to ask for everything
	Unclear   string   // why a trial did not get through
	GoBack    string   // see Subject
}

// Careful reports whether it must ask for everything.
func (v Verdict) Careful() bool { return len(v.Broken) > 0 || v.Unclear != "" }

// Refusal is the error of a version that must not run at all, or nil.
func (v Verdict) Refusal() error {
	if len(v.Unsafe) == 0 {
		return nil
	}
	return fault.New(agent.CodeUnsafe, "version %s cannot be made to ask first, so it is not started: %s. Upgrade the bridge, or go back with `%s`",
		v.Version, strings.Join(v.Unsafe, "; "), v.GoBack)
}

func verdictFile(home, engine string) string {
	return filepath.Join(home, "state", engine+"-verdict.json")
}

// Doubted reports whether an engine's latest version has failed its trial, so that its commands ask. It starts no process.
func Doubted(home string, engine agent.Engine) bool {
	var v Verdict
	return atomicfile.ReadJSON(verdictFile(home, engine.Name()), &v) == nil && v.Careful() && engine.About().Installed
}

// Judge tries out a version with spec's environment and sandbox, and keeps the verdict in its home. It calls no model.
func (s Subject) Judge(ctx context.Context, version string, spec agent.Spec) Verdict {
	v := Verdict{Version: version, Sandboxed: spec.Sandbox != nil, At: time.Now(), GoBack: s.GoBack}
	var err error
	if v.Broken, err = s.tryOut(ctx, spec, false); err != nil {
		v.Unclear = err.Error()
	}
	if v.Careful() {
		// Only what it is seen to do counts against it, or a quirk of this computer would lock the owner out.
		if v.Unsafe, err = s.tryOut(ctx, spec, true); err != nil {
			v.Unclear = err.Error()
		}
	}
	if file := verdictFile(spec.Home, s.Engine); ctx.Err() == nil && files.IsDir(filepath.Dir(file)) {
		_ = atomicfile.WriteJSON(file, v) // or else it is tried again
	}
	return v
}

var (
	judging  sync.Map // a *sync.Mutex for each engine
	versions sync.Map // by the program's path, size and time
)

// Verdict returns the one on the program as it is now. Only a version that has none yet takes a moment.
func (s Subject) Verdict(spec agent.Spec) (v Verdict) {
	lock, _ := judging.LoadOrStore(s.Engine, &sync.Mutex{})
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	version, err := s.knownVersion(spec.Env)
	if err != nil {
		return Verdict{Unclear: err.Error()}
	} else if s.Compare(version) <= 0 {
		_ = os.Remove(verdictFile(spec.Home, s.Engine)) // mostly there is none
		return Verdict{Version: version}
	}
	_ = atomicfile.ReadJSON(verdictFile(spec.Home, s.Engine), &v)
	if v.Version == version && v.Sandboxed == (spec.Sandbox != nil) && (!v.Careful() || time.Since(v.At) < failureKept) {
		return v
	}
	return s.Judge(context.Background(), version, spec)
}

// knownVersion is Version without a process where it can be, since Node takes seconds to start.
func (s Subject) knownVersion(env []string) (version string, err error) {
	program, real := s.Command[0], filepath.ToSlash(files.RealPath(s.Command[0]))
	// A script or a version manager's shim stays the same when the program behind it changes.
	if info, err := os.Stat(program); err == nil && info.Size() > 1<<20 && !strings.Contains(program+real, "shim") && len(s.Command) == 1 {
		key := fmt.Sprint(program, info.Size(), info.ModTime().UnixNano())
		if known, ok := versions.Load(key); ok {
			return known.(string), nil
		} else if version, err = s.Version(context.Background(), env); err == nil {
			versions.Store(key, version)
		}
		return version, err
	}
	top, _, installed := strings.Cut(real, "/node_modules/"+s.Package+"/")
	if strings.EqualFold(filepath.Ext(program), ".cmd") { // npm's on Windows, which lies beside that folder
		top, installed = filepath.Dir(program), true
	}
	if installed {
		manifest, _ := os.ReadFile(filepath.Join(top, "node_modules", s.Package, "package.json")) // or else the program is asked
		if version = gjson.GetBytes(manifest, "version").Str; version != "" {
			return version, nil
		}
	}
	return s.Version(context.Background(), env)
}

// Version asks the program for its version, such as "2.1.358".
func (s Subject) Version(ctx context.Context, env []string) (string, error) {
	out, err := proc.Run(ctx, proc.Spec{Args: append(slices.Clone(s.Command), "--version"), Env: env, Timeout: 30 * time.Second})
	version := regexp.MustCompile(`\d+\.\d\S*`).FindString(out.Stdout)
	if err == nil && (out.Code != 0 || version == "") {
		err = fmt.Errorf("`%s --version` gave no version (exit %d): %s", s.Engine, out.Code, strings.TrimSpace(out.Stderr))
	}
	return version, err
}

package claude

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/trial"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
	"bridge/host/sys/sandbox"
)

// patience holds how long a process gets to react.
type patience struct {
	boot      time.Duration // for one that is still starting to show that it is not frozen
	ping      time.Duration // for an idle one to show that
	message   time.Duration // for a process that has had a turn to show that it took the next
	interrupt time.Duration // to end its turn
	exit      time.Duration // to exit when asked
}

// Process implements agent.Session. It runs Claude Code as a child, and replaces that when it must.
type Process struct {
	executable string
	spec       agent.Spec
	id         string
	scratch    string // private
	temp       string // Claude Code's temporary folder, which commands can read
	removeTemp func()
	patience   patience
	judge      func() trial.Verdict

	turns         sync.Mutex // held for a turn, and guards the rest of this group
	resumable     bool       // the session has a transcript
	warm          bool       // the child has had a turn
	careful       bool       // see trial.Verdict.Careful
	older         bool       // than Tested, so see withoutMentions
	settings      []byte     // what the child was started with, less the sandbox
	box           []byte     // the sandbox in the settings file
	hidden        []string   // what that hides
	variables     []string   // those in the owner's settings
	limits        limits
	own           *extensions
	launched      launch
	grants        *agent.Grants   // those of the latest turn, or else of the spec
	decided       map[string]bool // whether programs may start, by scope, where no grant remembers that
	undecided     agent.Request
	releaseLitter func()

	spawning sync.Mutex // keeps a child from starting once Close has begun
	child    atomic.Pointer[child]
	closed   atomic.Bool
}

func start(executable string, spec agent.Spec) (*Process, error) {
	return startWith(executable, spec, verdictOn, false)
}

// startWith is start for a trial too, which has no judge.
func startWith(executable string, spec agent.Spec, judge func(string, agent.Spec) trial.Verdict, careful bool) (*Process, error) {
	err := checkFolders(spec)
	if err != nil {
		return nil, err
	}
	if executable, err = find(executable, spec.Env); err != nil {
		return nil, err
	}
	p := &Process{
		executable: executable, spec: spec, id: cmp.Or(spec.Resume, uuid.NewString()), resumable: spec.Resume != "",
		patience: patience{
			boot: 2 * time.Second, ping: time.Second, message: 5 * time.Second, interrupt: 3 * time.Second, exit: 2 * time.Second,
		},
	}
	if p.careful = careful; judge != nil {
		p.judge = func() trial.Verdict { return judge(executable, spec) }
	}
	p.grants, p.decided = &agent.Grants{}, map[string]bool{}
	p.grants.Begin(spec.Granted)
	if spec.Fork {
		p.id, p.resumable = uuid.NewString(), false
	}
	if !spec.Profile.Asks {
		p.spec.Sandbox = nil // it has only our calls, and the sandbox's description is long
	}
	if err = p.makeFolders(); err != nil {
		err = fmt.Errorf("cannot make the agent's folders: %w", err)
	} else {
		err = p.configure(false)
	}
	if err != nil {
		p.removeFolders()
		return nil, err
	}
	return p, nil
}

// ID implements agent.Session.
func (p *Process) ID() string { return p.id }

// Alive reports whether the process can take a turn.
func (p *Process) Alive() bool { return p.child.Load().alive.Err() == nil }

// Responds implements agent.Session.
func (p *Process) Responds() bool {
	c, wait := p.child.Load(), p.patience.ping
	if c.booted.Err() == nil {
		wait = p.patience.boot
	}
	silence := backoff.NewTimer(wait)
	defer silence.Stop()
	select {
	case <-c.request(object{"subtype": "mcp_status"}).Done():
	case <-silence.C:
		c.stop(0)
	}
	return p.Alive()
}

// Close implements agent.Session, and removes the files of the process.
func (p *Process) Close() {
	p.spawning.Lock()
	p.closed.Store(true)
	p.spawning.Unlock()
	c := p.child.Load()
	c.interrupt()
	c.stop(p.patience.exit)
	p.turns.Lock() // a turn ends with its process
	defer p.turns.Unlock()
	p.removeFolders()
}

// configure reads the settings of the owner and the project, and runs the executable anew if they have changed, or if
// that is wanted.
func (p *Process) configure(anew bool) (err error) {
	if p.limits, err = readLimits(p.spec); err != nil || p.closed.Load() {
		return err
	} else if err = p.heedVerdict(); err != nil {
		return err
	}
	p.own = readExtensions(p.spec, p.limits)
	for name, text := range p.own.plugins {
		p.own.plugins[name] = p.withoutMentions(text)
	}
	var started []programs
	started, p.undecided = p.sortPrograms()
	p.spec.Lent = p.own.lent
	launch := newLaunch(p.spec, p.own, started, p.scratch)
	all, err := settingsFor(p.spec, p.limits, launch.hooks)
	if err != nil {
		return err
	} else if p.careful {
		all["permissions"] = rulesFor(p.spec, p.limits).askingForAll()
	}
	settings, _ := json.Marshal(all) // plain data
	p.variables = slices.Clone(p.own.variables)
	for name, value := range gjson.GetBytes(settings, "env").ForEach {
		p.variables = append(p.variables, name.Str+"="+value.Str)
	}
	if p.box, err = p.sandboxSettings(false); err != nil {
		return err
	} else if p.own.searches {
		all["permissions"] = all["permissions"].(permissions).hiding(p.hidden)
		settings, _ = json.Marshal(all)
	}
	if p.box != nil {
		all["sandbox"] = json.RawMessage(p.box)
	}
	old := p.child.Load()
	if old != nil && old.busy() { // an edit of CLAUDE.md is no reason to end background work
		launch.files[promptName] = p.launched.files[promptName]
	}
	if anew = anew || !bytes.Equal(settings, p.settings) || !maps.Equal(launch.files, p.launched.files); !anew && bytes.Equal(p.box, old.box) {
		return nil
	}
	whole, _ := json.Marshal(all)
	if err := os.WriteFile(filepath.Join(p.scratch, settingsName), whole, 0o600); err != nil || !anew {
		return err
	}
	if old != nil {
		old.stop(p.patience.exit)
	}
	p.launched, p.settings = launch, nil
	if err = launch.write(p.scratch); err != nil {
		return err
	} else if err = p.respawn(); err == nil {
		p.settings = settings
	}
	return err
}

// respawn runs the executable, after any earlier run has ended.
func (p *Process) respawn() error {
	p.spawning.Lock()
	defer p.spawning.Unlock()
	if p.closed.Load() {
		return errors.New("the agent is closed")
	}
	session := []string{"--session-id=" + p.id}
	if p.resumable {
		session = []string{"--resume=" + p.id}
	} else if p.spec.Fork {
		session = append(session, "--resume="+p.spec.Resume, "--fork-session")
	}
	cmd := exec.Command(p.executable, slices.Concat(p.launched.args, session)...)
	cmd.Dir, cmd.Env = p.spec.Dir, append(environment(p.spec.Environment()), "CLAUDE_CODE_TMPDIR="+p.temp)
	if p.spec.Sandbox != nil { // commands must be able to reach the socket of its proxy
		cmd.Env = append(cmd.Env, "TMPDIR="+p.temp, "CLAUDE_ENV_FILE="+filepath.Join(p.temp, shellStart))
	}
	p.makeStaging()
	initialize := object{"subtype": "initialize", "hooks": hooks}
	if len(p.spec.Calls) > 0 {
		initialize["sdkMcpServers"] = []string{serverName}
	}
	c, err := spawn(cmd, p.spec.Registry, initialize, p.serve)
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", p.executable, err)
	}
	c.box = p.box
	p.child.Store(c)
	p.warm = false
	return nil
}

func find(executable string, env []string) (string, error) {
	path, err := proc.LookPath(cmp.Or(executable, "claude"), env)
	if err != nil {
		return "", fault.New(agent.CodeNotInstalled, "cannot find Claude Code: install it, or set BRIDGE_CLAUDE to its path (%w)", err)
	}
	return path, nil
}

// checkFolders refuses paths from which the rules would come out wrong.
func checkFolders(spec agent.Spec) error {
	for _, path := range slices.Concat([]string{spec.Dir, spec.Home, spec.Scratch, cmp.Or(spec.Notes, spec.Dir)}, spec.ReadDirs) {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("the agent's folders must be absolute paths, and %q is not", path)
		}
	}
	if !filepath.IsAbs(configDir(spec.Env)) {
		return errors.New("cannot tell where Claude Code keeps its settings: set HOME or CLAUDE_CONFIG_DIR to an absolute path")
	}
	used := spec.ReadDirs
	if spec.Profile.Reads {
		used = append(slices.Clone(used), spec.Dir)
	}
	for _, dir := range used {
		for name := range strings.FieldsSeq(agent.PrivateParts) {
			if private := filepath.Join(spec.Home, name); files.Within(private, dir) {
				return fmt.Errorf("an agent cannot use %s, because %s is private: choose a folder outside it", dir, private)
			}
		}
	}
	if !files.IsDir(spec.Dir) {
		return fmt.Errorf("the agent's working folder %s does not exist", spec.Dir)
	}
	return nil
}

// scratchUse keeps one process from removing a Scratch that another is about to use.
var scratchUse sync.Mutex

// makeFolders names the folders after the session where it can. Their paths are in the description of the sandbox, which
// is sent again whenever it changes.
func (p *Process) makeFolders() (err error) {
	scratchUse.Lock()
	defer scratchUse.Unlock()
	makeIn := func(parent string) (string, error) {
		name := fmt.Sprintf("bridge-%.5x", sha256.Sum256([]byte(p.spec.Home+p.id)))
		if dir := filepath.Join(parent, name); os.MkdirAll(parent, 0o700) == nil && os.Mkdir(dir, 0o700) == nil {
			return dir, nil
		}
		return os.MkdirTemp(parent, name)
	}
	if p.scratch, err = makeIn(p.spec.Scratch); err != nil {
		return err
	} else if p.temp, err = makeIn(files.RealPath(os.TempDir())); err != nil { // the path of a socket must be short
		return err
	}
	p.removeTemp, err = sandbox.Litter{Temp: p.temp}.Note(agent.LitterNotes(p.spec.Home))
	return err
}

func (p *Process) removeFolders() {
	p.sweepLitter()
	if p.removeTemp != nil {
		p.removeTemp()
		sandbox.Sweep(agent.LitterNotes(p.spec.Home))
	}
	_ = os.RemoveAll(p.scratch)
	scratchUse.Lock()
	defer scratchUse.Unlock()
	_ = os.Remove(p.spec.Scratch) // only if empty
	p.removeTemp, p.scratch = nil, ""
}

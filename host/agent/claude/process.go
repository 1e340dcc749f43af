package claude

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"bridge/host/agent"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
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
	scratch    string
	args       []string
	patience   patience

	turns     sync.Mutex // held for a turn, and guards the next four
	resumable bool       // the session has a transcript
	warm      bool       // the child has had a turn
	settings  []byte     // what the child was started with
	limits    limits

	spawning sync.Mutex // keeps a child from starting once Close has begun
	child    atomic.Pointer[child]
	closed   atomic.Bool
}

func start(executable string, spec agent.Spec) (*Process, error) {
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
	if spec.Fork {
		p.id, p.resumable = uuid.NewString(), false
	}
	if p.scratch, err = makeScratch(spec.Scratch); err != nil {
		return nil, fmt.Errorf("cannot make the agent's scratch folder: %w", err)
	}
	if p.args, err = launch(spec, p.scratch); err == nil {
		err = p.configure()
	}
	if err != nil {
		removeScratch(p.scratch)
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
	removeScratch(p.scratch)
}

// configure reads the settings of the owner and the project, and runs the executable anew if they have changed.
func (p *Process) configure() (err error) {
	if p.limits, err = readLimits(p.spec); err != nil {
		return err
	}
	settings, err := settingsFor(p.spec, p.limits)
	if err != nil || bytes.Equal(settings, p.settings) || p.closed.Load() {
		return err
	}
	if old := p.child.Load(); old != nil {
		old.stop(p.patience.exit)
	}
	if err := os.WriteFile(filepath.Join(p.scratch, settingsName), settings, 0o600); err != nil {
		return err
	}
	if err = p.respawn(); err == nil {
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
	cmd := exec.Command(p.executable, slices.Concat(p.args, session)...)
	cmd.Dir, cmd.Env = p.spec.Dir, environment(p.spec.Env)
	c, err := spawn(cmd, p.spec.Registry)
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", p.executable, err)
	}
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
		for name := range strings.FieldsSeq(privateParts) {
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

func makeScratch(parent string) (string, error) {
	scratchUse.Lock()
	defer scratchUse.Unlock()
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "agent-")
}

func removeScratch(dir string) {
	_ = os.RemoveAll(dir)
	scratchUse.Lock()
	defer scratchUse.Unlock()
	_ = os.Remove(filepath.Dir(dir)) // only if empty
}

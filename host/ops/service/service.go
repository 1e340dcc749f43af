// Package service has the system start the daemon at logon and bring it back after a crash, without
// administrator rights: as a systemd user unit, a launchd agent or a Windows scheduled task.
//
// Each of them runs "bridge run --service", which must wrap the daemon in Run.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/proc"
)

// stopSeconds is how long the daemon gets to finish its sends and end its agents.
const stopSeconds = 45

// commandTimeout bounds one call of the service manager, which may wait for a stop.
const commandTimeout = 2 * stopSeconds * time.Second

// ErrNotInstalled means that there is no service to start or stop.
var ErrNotInstalled = errors.New("the service is not installed: run `bridge service install`")

// Options configure a Service. Status and Definition need only Home.
type Options struct {
	Home       string   // BRIDGE_HOME, as an absolute path
	Executable string   // empty: this program
	Env        []string // nil: our environment
	OS         string   // empty: this system
	// Programs are the engines', by name, and Declared the variables of those that the owner has declared.
	Programs map[string]string
	Declared []string
	// StopDaemon asks any daemon of this home to shut down, and waits until it has. With none running it
	// returns nil. It is how the service takes over from a self-started daemon, and how Windows stops cleanly.
	StopDaemon func(context.Context) error
}

// Service manages the service of one home.
type Service struct {
	opts    Options
	dir     stateDir
	manager manager
}

// manager is what differs between the systems.
type manager interface {
	name() string
	// file is where the definition is kept.
	file() string
	define(settings) (string, error)
	// register makes a written definition known, so that it starts at logon.
	register(context.Context, settings) error
	// unregister undoes register for a stopped service.
	unregister(context.Context) error
	start(context.Context, settings) error
	// stop keeps the manager from reviving the daemon, and ends it if the manager can do that cleanly.
	stop(context.Context) error
	problems(context.Context, settings) []Problem
}

// New returns the Service for this user. It changes nothing.
func New(opts Options) (*Service, error) {
	if opts.Env == nil {
		opts.Env = os.Environ()
	}
	var err error
	if opts.Executable == "" {
		if opts.Executable, err = lastingExecutable(opts.Env); err != nil {
			return nil, err
		}
	}
	s := &Service{opts: opts, dir: dirOf(opts.Home)}
	env := environment(opts.Env)
	system := cmp.Or(opts.OS, runtime.GOOS)
	switch {
	case system == "windows":
		s.manager, err = newTask(env, s.dir)
	case env.get("HOME") == "":
		err = errors.New("HOME is not set, so there is no place for the service's definition")
	case system == "darwin":
		s.manager = launchd{env}
	default:
		s.manager = systemd{env}
	}
	return s, err
}

// folderVariables say where the agent's transcripts are.
var folderVariables = []string{"CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME"}

// capture returns what the service keeps of this environment.
func (s *Service) capture() (settings, error) {
	env := environment(s.opts.Env)
	path := slices.DeleteFunc(filepath.SplitList(env.get("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	set := settings{Executable: s.opts.Executable, Env: map[string]string{"BRIDGE_HOME": s.opts.Home}, Private: s.carried()}
	if len(path) > 0 {
		set.Env["PATH"] = strings.Join(path, string(filepath.ListSeparator))
	}
	for _, name := range folderVariables {
		if dir := env.get(name); dir != "" {
			var err error
			if set.Env[name], err = filepath.Abs(dir); err != nil {
				return set, err
			}
		}
	}
	err := checkText("the program's path", set.Executable)
	for name, value := range set.Env {
		err = errors.Join(err, checkText(name, value))
	}
	return set, err
}

func checkText(what, text string) error {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("%s holds a control character or invalid UTF-8, which a service definition cannot: %.200q", what, text)
	}
	return nil
}

// Definition returns the unit, property list or task that Install would write.
func (s *Service) Definition() (string, error) {
	set, err := s.capture()
	if err != nil {
		return "", err
	}
	return s.manager.define(set)
}

// Install sets up the service, ends any running daemon and starts the service. Run again, it updates it.
func (s *Service) Install(ctx context.Context) error {
	if isTemporary(s.opts.Executable) {
		return ErrTemporary
	}
	set, err := s.capture()
	if err != nil {
		return err
	}
	fresh := !s.installed()
	// A daemon that works is not ended before the manager has accepted its successor.
	if err := s.register(ctx, set); err != nil {
		if fresh {
			err = errors.Join(err, s.removeFiles())
		}
		return err
	}
	if err := s.Stop(ctx); err != nil {
		return err
	}
	return s.launch(ctx)
}

func (s *Service) register(ctx context.Context, set settings) error {
	text, err := s.manager.define(set)
	if err != nil {
		return err
	}
	if err := s.dir.write(settingsFile, set); err != nil {
		return err
	}
	if err := atomicfile.WriteAll(s.manager.file(), []byte(text)); err != nil {
		return err
	}
	return s.manager.register(ctx, set)
}

// Uninstall stops and removes the service. It does nothing if there is none.
func (s *Service) Uninstall(ctx context.Context) error {
	if !s.installed() {
		return nil
	}
	if err := s.Stop(ctx); err != nil {
		return err
	}
	if err := s.manager.unregister(ctx); err != nil {
		return err
	}
	return s.removeFiles()
}

func (s *Service) removeFiles() error {
	if err := os.RemoveAll(s.manager.file()); err != nil {
		return err
	}
	err := atomicfile.Remove(s.dir.path(settingsFile))
	_ = os.RemoveAll(string(s.dir)) // on Windows, a running build keeps its executable there
	return err
}

// Start has the manager start the service, in place of any self-started daemon. It does not wait for it.
func (s *Service) Start(ctx context.Context) error {
	if !s.installed() {
		return ErrNotInstalled
	}
	if s.dir.lastRun().Process.Alive() {
		return atomicfile.Remove(s.dir.path(stoppedFile))
	}
	if err := s.stopDaemon(ctx); err != nil {
		return err
	}
	return s.launch(ctx)
}

func (s *Service) launch(ctx context.Context) error {
	if err := atomicfile.Remove(s.dir.path(stoppedFile)); err != nil {
		return err
	}
	// How the last process ended says nothing about the next.
	if !s.dir.lastRun().Process.Alive() {
		if err := atomicfile.Remove(s.dir.path(runFile)); err != nil {
			return err
		}
	}
	return s.manager.start(ctx, s.dir.settings())
}

// Stop ends the daemon, but not its detached builds. It stays stopped until Start or the next logon.
func (s *Service) Stop(ctx context.Context) error {
	if !s.installed() {
		return ErrNotInstalled
	}
	if err := s.dir.markStopped(); err != nil {
		return err
	}
	if err := s.manager.stop(ctx); err != nil {
		return err
	}
	err := s.stopDaemon(ctx)
	if process := s.dir.lastRun().Process; process.Alive() && ctx.Err() == nil {
		process.Kill() // it did not listen
		return nil
	}
	return err
}

func (s *Service) stopDaemon(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopSeconds*time.Second)
	defer cancel()
	if err := s.opts.StopDaemon(ctx); err != nil {
		return fmt.Errorf("stop the running daemon: %w", err)
	}
	return nil
}

func (s *Service) installed() bool {
	_, err := os.Stat(s.manager.file())
	return err == nil
}

// environment is the caller's variables, which also find and configure the manager's programs.
type environment []string

func (e environment) get(name string) string { return proc.Getenv(e, name) }

// output runs one of the manager's programs. A non-zero exit is an error with the program's own words.
func (e environment) output(ctx context.Context, args ...string) (string, error) {
	result, err := proc.Run(ctx, proc.Spec{Args: args, Env: e, Timeout: commandTimeout})
	if err == nil && result.Code != 0 {
		words := strings.TrimSpace(cmp.Or(result.Stderr, result.Stdout))
		err = fmt.Errorf("%s exited with %d: %s", strings.Join(args, " "), result.Code, words)
	}
	return strings.TrimSpace(result.Stdout), err
}

func (e environment) run(ctx context.Context, args ...string) error {
	_, err := e.output(ctx, args...)
	return err
}

package agent

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/agent/history"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/sandbox"
	"bridge/host/sys/secret"
)

// Sandbox holds the owner's choices for the sandbox.
type Sandbox struct {
	Read []string // more folders that commands read
}

// FindSandbox returns the sandbox that commands get on this computer. Its error says why there is none, and what to do.
func FindSandbox(cfg *config.Config) (*Sandbox, error) {
	if cfg.NoSandbox {
		return nil, fault.New("off", "BRIDGE_SANDBOX is off: remove that setting to use it")
	} else if err := sandbox.Probe(cfg.ProbeEnv()); err != nil {
		return nil, err
	}
	return &Sandbox{Read: cfg.SandboxRead}, nil
}

// Configuration lists what holds the settings of git or of an agent. No profile writes those in a project, since they
// start programs outside the sandbox.
var Configuration = strings.Fields(".git .claude .mcp.json .codex .gemini .opencode opencode.json .cursor")

// Starters lists what git, a shell or an editor runs by itself, and what hands secrets to a build. Changing one takes the owner's button.
var Starters = strings.Fields(".husky .githooks .gitmodules .gitconfig .worktreeinclude .vscode .idea .ripgreprc .bashrc .bash_profile .profile .zshrc .zprofile")

// Reserved lists what no command makes at the top of its folder where that is missing.
var Reserved = slices.Concat(Configuration, []string{".worktreeinclude"})

// Caches is the folder in which commands keep downloads and compiled code, apart for each project.
func Caches(home string) string { return filepath.Join(home, "caches") }

// PruneCaches removes the caches of the projects that have had no run since a time.
func PruneCaches(home string, before time.Time) (err error) {
	entries, _ := os.ReadDir(Caches(home)) // there is none before the first run
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(Caches(home), entry.Name())))
		}
	}
	return err
}

// LitterNotes is the folder of the notes that sandbox.Sweep reads.
func LitterNotes(home string) string { return filepath.Join(home, "state", "sandboxes") }

// Project returns the folder that stands for the project of a session, whichever worktree it works in.
func (s Spec) Project() string { return cmp.Or(s.Checkout, s.Dir) }

// cache returns the folder among the Caches for a project, or for a git folder.
func (s Spec) cache(of string) string {
	return filepath.Join(files.RealPath(Caches(s.Home)), fmt.Sprintf("%.8x", sha256.Sum256([]byte(of))))
}

// Box works out what the session's commands may reach as the disk is now, and writes their script to temp, which they
// can read but not change. ignored names what the sandbox itself puts in the working folder.
func (s Spec) Box(rules Rules, temp string, ignored []string) (box sandbox.Box, err error) {
	dir := files.RealPath(s.Dir)
	cache := s.cache(s.Project())
	box = sandbox.Box{Write: []string{cache}, Unset: sandbox.Unneeded(s.Environment()), Script: filepath.Join(temp, "commands.sh")}
	box.Read, box.Hide = sandbox.System(s.Env)
	self, _ := os.Executable() // without it only the `bridge` commands fail
	for _, path := range slices.Concat([]string{self, temp, cache}, s.ReadDirs, s.Sandbox.Read) {
		box.Read = append(box.Read, files.RealPath(path))
	}
	for _, lent := range s.Lent {
		var inner sandbox.Box
		Spec{Dir: lent}.survey(&inner, rules, lent)
		box.Read, box.Hide = append(box.Read, lent), append(box.Hide, inner.Hide...)
	}
	repository, isRepository := sandbox.FindRepository(dir)
	stores := ""
	if s.Profile.Reads {
		box.Read = append(box.Read, dir)
		if s.survey(&box, rules, dir); isRepository {
			if stores, err = s.surveyHistory(&box, rules, repository); err != nil {
				return box, err
			}
			surveyRepository(&box, repository)
		}
	}
	if s.Profile.Edits == Free {
		box.Write = append(box.Write, dir)
	} else {
		box.Keep = append(box.Keep, dir)
	}

	var patterns []string
	for _, name := range slices.Concat(ignored, Reserved) {
		if info, err := os.Lstat(filepath.Join(dir, name)); err != nil || info.Size() == 0 {
			patterns = append(patterns, "/"+name)
		}
	}
	git, err := sandbox.GitScript(s.Env, temp, patterns)
	hiding, again := repository.HidingScript(temp, box.Hide)
	registries, third := sandbox.RegistryScript(s.Env, temp)
	key := filepath.Join(temp, "run")
	script := sandbox.Unalias + sandbox.CacheScript(s.Env, cache) + registries + git + hiding + stores + sandbox.Export(control.RunFileVar, key)
	return box, errors.Join(err, again, third, os.MkdirAll(cache, 0o700), os.Chtimes(cache, time.Time{}, time.Now()),
		files.Write(key, []byte(s.Contact.Key)), files.Write(box.Script, []byte(script)))
}

// survey adds what commands may not read or write in the working folder. Patterns would do, but a sandbox has to look
// for those before every command.
func (s Spec) survey(box *sandbox.Box, rules Rules, dir string) {
	for _, name := range Reserved {
		box.Keep = append(box.Keep, filepath.Join(dir, name))
	}
	kept := "" // the latest folder that may not be edited
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir || entry.Type()&fs.ModeSymlink != 0 { // a link's target is judged where it is
			return nil
		}
		name, hidden := entry.Name(), true
		isSecret := secret.HasName(filepath.Base(filepath.Dir(path)), name) || secret.HoldsToken(path)
		switch {
		case rules(Read, path) != Free, isSecret && !s.shows(path[len(dir)+1:]):
			box.Hide = append(box.Hide, path)
		case kept != "" && strings.HasPrefix(path, kept):
			hidden = false
		case slices.Contains(Configuration, name), slices.Contains(Starters, name), rules(Edit, path) != Free:
			box.Keep, kept, hidden = append(box.Keep, path), path+"/", name == ".git"
			if hidden {
				box.Hide = append(box.Hide, sandbox.Logins(path)...)
			}
		default:
			hidden = isPackages(name)
		}
		if hidden && entry.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
}

// isPackages knows the folders of other people's packages. Those are many, and the keys in them are public.
func isPackages(name string) bool { return name == "node_modules" || name == "site-packages" }

// shows reports whether commands need a secret file in the working folder.
func (s Spec) shows(rel string) bool {
	top, _, _ := strings.Cut(filepath.ToSlash(rel), "/")
	switch {
	case slices.Contains(s.Shown, filepath.ToSlash(rel)):
		return !slices.Contains(Configuration, top) // that is copied for the agent, and not for its commands
	case filepath.Base(rel) == ".npmrc":
		return !sandbox.HoldsLogin(filepath.Join(s.Dir, rel))
	}
	return isTestKey(rel)
}

func isTestKey(rel string) bool {
	isTests := func(name string) bool {
		return slices.Contains(strings.Fields("test tests __tests__ spec testdata fixtures __fixtures__"), name)
	}
	isCertificate := slices.Contains(strings.Fields(".pem .key .p12 .pfx .jks .keystore"), filepath.Ext(rel))
	return isCertificate && slices.ContainsFunc(strings.Split(filepath.Dir(rel), "/"), isTests)
}

// surveyHistory hides every committed version of the files that survey would hide, and returns the shell line with which
// git does without them.
func (s Spec) surveyHistory(box *sandbox.Box, rules Rules, r sandbox.Repository) (string, error) {
	var ruled []string // stands for the rules, which cannot be listed
	for _, path := range box.Hide {
		if files.Within(r.Top, path) && rules(Read, path) != Free {
			ruled = append(ruled, path[len(r.Top):])
		}
	}
	view, err := history.Repository{GitDir: r.Shared, Cache: s.cache(r.Shared), Rules: strings.Join(ruled, "\n"), Hides: func(rel string) bool {
		named := secret.Is(rel) && !secret.IsSettings(rel) && !isTestKey(rel) && !slices.ContainsFunc(strings.Split(rel, "/"), isPackages)
		return named || rules(Read, filepath.Join(r.Top, rel)) != Free
	}}.View()
	box.Hide, box.Read = append(box.Hide, view.Hide...), append(box.Read, view.Stores...)
	switch {
	case view.Problem != "":
		cause := sandbox.Quote("the history cannot be searched for secret files, so it is hidden: " + view.Problem)
		return `git() { command git "$@" || { set -- $?; echo ` + cause + " >&2; return $1; }; }\n", err
	case view.Stores != nil:
		return sandbox.Export(history.Alternates, history.List(view.Stores)), err // for the git that a compiler or script starts too
	}
	return "", err
}

// surveyRepository lets commands read the history, and change none of it.
func surveyRepository(box *sandbox.Box, r sandbox.Repository) {
	box.Read, box.Keep = append(box.Read, r.Shared), append(box.Keep, r.Shared)
	box.Hide = slices.Compact(slices.Sorted(slices.Values(append(box.Hide, sandbox.Logins(r.Shared)...))))
	box.Keep = append(box.Keep, r.Hooks()...)
	// Git obeys the configuration of a repository that turns up where a submodule belongs.
	for _, module := range r.Submodules() {
		box.Keep = append(box.Keep, filepath.Join(module, ".git"))
	}
}

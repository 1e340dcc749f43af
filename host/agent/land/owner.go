package land

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"bridge/host/agent/worktree"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// signPatience ends a signature that waits after all, as for a touch of a hardware key.
const signPatience = 10 * time.Second

// noPrompts makes git, ssh, credential managers and gh fail where they would ask. No child has a terminal either.
var noPrompts = []string{
	"GIT_ASKPASS=", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "DISPLAY=", "WAYLAND_DISPLAY=", "GCM_INTERACTIVE=never",
	"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "GH_DEBUG=", "CLICOLOR_FORCE=0",
}

// ownVariable matches the GIT_ variables that say how the owner's git is set up, and not which repository it is in.
var ownVariable = regexp.MustCompile(`^GIT_(SSH|SSL_|PROXY_|HTTP_|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)=)`)

// gitIn returns a git for a checkout or a git folder. It runs no filter but git-lfs, not even the owner's global ones:
// an agent's .gitattributes can call them up, and they would start among its files.
func (l Lander) gitIn(ctx context.Context, dir string) (worktree.Git, error) {
	vars := slices.DeleteFunc(slices.Clone(l.Env), func(v string) bool { return !ownVariable.MatchString(v) })
	g, err := worktree.OpenGit(ctx, l.Env, dir, slices.Concat(vars, noPrompts, []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)})...)
	if err != nil {
		return g, err
	}
	off := map[string]string{"merge.renormalize": "false", "credential.interactive": "false"}
	for key, command := range g.Config() {
		if m := filterKey.FindStringSubmatch(key); m != nil && !worktree.IsLFS(command) {
			off[key], off["filter."+m[1]+".required"] = "", "false"
		}
	}
	return g.With(off), nil
}

var filterKey = regexp.MustCompile(`^filter\.(.*)\.(?:clean|smudge|process)$`)

// inTree reports whether path lies among files that an agent may have written. A relative one starts where g runs.
func (l *landing) inTree(g worktree.Git, path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(g.Dir(), path)
	}
	path = files.RealPath(path)
	within := func(dir string) bool { return files.Within(files.RealPath(dir), path) }
	return !within(l.Worktree.GitDir) && slices.ContainsFunc([]string{g.Dir(), l.Worktree.Repo, filepath.Dir(l.Worktree.Dir)}, within)
}

// checkPrograms returns an error if one of the settings that keys matches comes from the project's files, or names one.
func (l *landing) checkPrograms(ctx context.Context, keys string) error {
	fields, err := l.git.List(ctx, "config", "-z", "--show-origin", "--get-regexp", keys)
	for ; len(fields) >= 2; fields = fields[2:] {
		key, value, _ := strings.Cut(fields[1], "\n")
		paths := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t!\"'=;", r) })
		if file, ok := strings.CutPrefix(fields[0], "file:"); ok {
			paths = append(paths, file)
		}
		for _, path := range append(paths, strings.Trim(value, `!"'`)) {
			if !filepath.IsAbs(path) {
				path = filepath.Join(l.git.Dir(), path)
			}
			if info, err := os.Stat(path); err == nil && !info.IsDir() && l.inTree(l.git, path) {
				return fault.New(CodeProgram, "git's setting %s rests on %s, which an agent may have written", key, path)
			}
		}
	}
	return err
}

// commit makes a commit object. With sign it is signed as the owner's git would, or fails if that might prompt.
func (l *landing) commit(ctx context.Context, tree, message string, sign bool, parents ...string) (string, error) {
	spec := proc.Spec{Args: []string{"git", "commit-tree", "--no-gpg-sign", tree}, Stdin: strings.ReplaceAll(message, "\x00", "")}
	if sign {
		if !l.signsUnasked(ctx) {
			return "", changed()
		}
		spec.Args[2], spec.Timeout = "--gpg-sign", signPatience
	}
	for _, parent := range parents {
		spec.Args = append(spec.Args, "-p", parent)
	}
	result, err := l.git.Exec(ctx, spec)
	if err == nil && result.Code != 0 {
		err = fault.New(worktree.CodeGitFailed, "git could not commit: %.1000s", result.Stderr)
	}
	return strings.TrimSpace(result.Stdout), err
}

// signsUnasked reports whether signing would succeed or fail without a prompt. Only gpg and ssh-keygen can be told not
// to ask; a password manager's signer opens a window.
func (l *landing) signsUnasked(ctx context.Context) bool {
	config := l.git.Config()
	if l.checkPrograms(ctx, `^gpg\.`) != nil {
		return false
	}
	switch cmp.Or(config["gpg.format"], "openpgp") {
	case "ssh":
		return programName(cmp.Or(config["gpg.ssh.program"], "ssh-keygen")) == "ssh-keygen"
	case "openpgp":
		gpg := cmp.Or(config["gpg.openpgp.program"], config["gpg.program"], "gpg")
		if name := programName(gpg); name != "gpg" && name != "gpg2" {
			return false
		}
		// Git cannot pass this option. If gpg signs with it, the key is unlocked.
		key := cmp.Or(config["user.signingkey"], "<"+config["user.email"]+">")
		args := []string{gpg, "--batch", "--no-tty", "--pinentry-mode=error", "--detach-sign", "--armor", "--local-user=" + key}
		result, err := l.git.Exec(ctx, proc.Spec{Args: args, Stdin: "\n", Timeout: signPatience})
		return err == nil && result.Code == 0
	}
	return false
}

func programName(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(strings.Trim(path, `"'`))), ".exe")
}

package land

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"bridge/host/agent/worktree"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

const (
	maxHook      = 64 << 10
	hookPatience = time.Minute
)

// hooks are those that the owner's git would run for an act. Ours runs the ones that lie outside the project's files and
// cannot start any of them. That leaves out husky, lefthook, pre-commit and whatever calls a build tool.
type hooks struct {
	scripts map[string][]byte
	skipped []string
}

func (l *landing) findHooks(ctx context.Context, g worktree.Git, names ...string) (h hooks, err error) {
	dir := filepath.Join(l.Worktree.GitDir, "hooks")
	if set := g.Config()["core.hookspath"]; set != "" {
		// Our own setting hides the owner's, so git expands it under another name.
		if dir, err = g.With(map[string]string{"bridge.hooks": set}).Run(ctx, "config", "--type=path", "bridge.hooks"); !filepath.IsAbs(dir) {
			dir = filepath.Join(g.Dir(), dir)
		}
	}
	h.scripts = map[string][]byte{}
	for _, name := range append(names, "reference-transaction") {
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		if err != nil || info.Mode()&0o111 == 0 && runtime.GOOS != "windows" {
			continue
		}
		if script, err := files.ReadText(path, maxHook); err == nil && !l.inTree(g, path) && selfContained(script) {
			h.scripts[name] = []byte(script)
		} else {
			h.skipped = append(h.skipped, name)
		}
	}
	return h, err
}

// arm returns a git that has copies of these hooks and no others, until disarm is called.
func (h hooks) arm(g worktree.Git) (armed worktree.Git, disarm func(), err error) {
	if len(h.scripts) == 0 {
		return g, func() {}, nil
	}
	dir, err := os.MkdirTemp("", "bridge-hooks")
	if err != nil {
		return g, func() {}, err
	}
	for name, script := range h.scripts {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), script, 0o700))
	}
	return g.With(map[string]string{"core.hooksPath": dir}), func() { _ = os.RemoveAll(dir) }, err
}

// run runs a hook, if it is among these, with a git from arm.
func (h hooks) run(ctx context.Context, armed worktree.Git, name string, args ...string) error {
	if h.scripts[name] == nil {
		return nil
	}
	result, err := armed.Exec(ctx, proc.Spec{Args: append([]string{"git", "hook", "run", name, "--"}, args...), Timeout: hookPatience})
	if err == nil && result.Code != 0 {
		err = fault.New(CodeHook, "%s: %.1000s", name, cmp.Or(strings.TrimSpace(result.Stderr), "it failed"))
	}
	return err
}

var (
	shellScript = regexp.MustCompile(`^#! ?(/usr)?/bin/(env )?(ba|da)?sh( -\w+)?\n`)
	// What starts no command: a comment, a quotation with no substitution in it, a variable in braces, a copied descriptor.
	inert = regexp.MustCompile(`(?m)(?:^|[ \t])#.*$|'[^']*'|"(?:[^"\\$` + "`" + `]|\\.|\$[^("])*\$?"|\$\{\w+\}|>&\d`)
	// What comes before a command's name. A variable in capitals may be one that steers programs, as PATH does.
	preamble = regexp.MustCompile(`^\s*(?:(?:if|then|elif|else|fi|while|until|do|done|!|[a-z_][a-z0-9_]*=\S*)(?:\s+|$))*`)
	harmless = regexp.MustCompile(`^(?:(?:echo|printf|exit|true|false|:|test|\[|read|set|for|continue|break|cat|grep|head|tail|cut|tr|wc|` +
		`date|touch|command -v|git (?:lfs (?:pre-push|post-merge)|rev-parse|rev-list|symbolic-ref|interpret-trailers))(?:\s|$)|$)`)
)

// selfContained reports whether a hook of the owner's is a shell script that only looks, prints and decides. Whatever
// it does not recognise counts against the hook.
func selfContained(script string) bool {
	if !shellScript.MatchString(script) {
		return false
	}
	script = inert.ReplaceAllStringFunc(script, func(part string) string {
		switch strings.TrimSpace(part)[0] {
		case '#', '>':
			return ""
		}
		return "''"
	})
	// A quotation with a substitution in it leaves quotation marks out of step, so nothing after it can be judged.
	if strings.ContainsAny(script, "\"`") {
		return false
	}
	commands := strings.FieldsFunc(script, func(r rune) bool { return strings.ContainsRune("\n;&|(){}", r) })
	return !slices.ContainsFunc(commands, func(command string) bool { return !harmless.MatchString(preamble.ReplaceAllString(command, "")) })
}

package claude

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/sys/files"
)

// limits are the deny and ask rules of the owner and the project. They can only narrow, so they apply in every profile.
type limits struct{ deny, ask ruleList }

// ruleList holds rules twice: for Claude Code to apply, and as patterns for what the bridge has to decide itself.
type ruleList struct {
	rules []string
	files [][]pathRule // by settings file, since an exception reaches only the rules of its own
}

// pathRule is a Read or Edit rule, with its pattern's parts from the root of the file system on.
type pathRule struct {
	tool      string
	pattern   []string
	exception bool
}

func readLimits(spec agent.Spec) (l limits, err error) {
	type source struct{ file, base string } // base is where the file's /patterns start
	var sources []source
	for _, dir := range []string{spec.Dir, spec.Checkout} {
		if dir != "" {
			sources = append(sources, source{filepath.Join(dir, ".claude", "settings.json"), dir})
			for _, holder := range slices.Compact([]string{dir, mainCheckout(dir)}) {
				sources = append(sources, source{filepath.Join(holder, ".claude", "settings.local.json"), dir})
			}
		}
	}
	// The owner's come last, where no exception of a project's can reach them.
	config := configDir(spec.Env)
	for _, from := range append(sources, source{filepath.Join(config, "settings.json"), config}) {
		file, err := readSettings(from.file)
		if err != nil {
			return l, err
		}
		l.deny.add(spec, from.base, file.Permissions.Deny)
		l.ask.add(spec, from.base, file.Permissions.Ask)
	}
	return l, nil
}

// mainCheckout returns the top of the repository that dir is a folder or worktree of, where Claude Code saves local
// settings. Without one it returns dir.
func mainCheckout(dir string) string {
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err != nil {
			continue
		}
		pointer, _ := os.ReadFile(filepath.Join(top, ".git")) // a folder, except in a worktree
		if main, _, ok := strings.Cut(strings.TrimPrefix(string(pointer), "gitdir: "), "/.git/worktrees/"); ok {
			return resolve(top, main)
		}
		return top
	}
	return dir
}

// add takes in one file's rules, rewritten to mean the same in our settings file.
func (l *ruleList) add(spec agent.Spec, base string, written []string) {
	var relative, absolute []pathRule
	for _, text := range written {
		tool, pattern := parseRule(text)
		rewritten := []string{text}
		switch {
		case tool == toolSkill && pattern != "":
			name := strings.TrimRight(pattern, " :*")
			rewritten = append(rewritten, tool+"("+name+":"+name+")") // see writeSkills
		case tool != toolRead && tool != toolEdit:
		case pattern == "":
			absolute = append(absolute, pathRule{tool: tool})
		case strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "~/"):
			rewritten = anchored(spec, base, tool, pattern)
			absolute = append(absolute, pathRules(rewritten, false)...)
		default:
			pattern, exception := strings.CutPrefix(pattern, "!")
			pattern = trimFolder(strings.TrimPrefix(pattern, "./"))
			if !strings.Contains(pattern, "/") {
				pattern = "**/" + pattern
			}
			both := slices.Concat(rules(tool, spec.Dir, pattern), rules(tool, spec.Checkout, pattern))
			relative = append(relative, pathRules(both, exception)...)
		}
		l.rules = append(l.rules, rewritten...)
	}
	l.files = append(l.files, append(relative, absolute...)) // an exception reaches only relative rules
}

// anchored returns absolute rules for a pattern that starts with //, / or ~/. What they name in a build's checkout,
// they name in its worktree too.
func anchored(spec agent.Spec, base, tool, pattern string) (all []string) {
	switch {
	case strings.HasPrefix(pattern, "//"):
		all = slices.Compact([]string{tool + "(" + pattern + ")", tool + "(/" + filepath.ToSlash(files.RealPath(pattern[1:])) + ")"})
	case strings.HasPrefix(pattern, "~/"):
		all = rules(tool, homeDir(spec.Env), pattern[2:])
	default:
		all = rules(tool, base, pattern[1:])
	}
	if spec.Checkout != "" {
		for _, r := range pathRules(all, false) {
			for _, rest := range below(r.pattern, parts(files.RealPath(spec.Checkout))) {
				all = append(all, rules(tool, spec.Dir, cmp.Or(strings.Join(rest, "/"), "**"))...)
			}
		}
	}
	return all
}

func parseRule(text string) (tool, content string) {
	tool, content, _ = strings.Cut(strings.TrimSpace(text), "(")
	return tool, strings.TrimSuffix(content, ")")
}

// trimFolder drops the end that says "and all in it", which every pattern implies.
func trimFolder(pattern string) string {
	return strings.TrimSuffix(strings.TrimSuffix(pattern, "/**"), "/")
}

func pathRules(absolute []string, exception bool) (all []pathRule) {
	for _, text := range absolute {
		tool, pattern := parseRule(text)
		all = append(all, pathRule{tool, split(trimFolder(pattern)), exception})
	}
	return all
}

// covers reports whether a rule for tool names file or a folder above it, under its given or its real path.
func (l ruleList) covers(tool, file string) bool {
	return l.names(tool, parts(file)) || l.names(tool, parts(files.RealPath(file)))
}

// names works as gitignore does: the last rule that matches decides, and nothing in a named folder is excepted.
func (l ruleList) names(tool string, file []string) bool {
	for _, rules := range l.files {
		for depth := range file {
			named := false
			for _, r := range rules {
				if r.tool == tool && slices.ContainsFunc(below(r.pattern, file[:depth+1]), func(rest []string) bool { return len(rest) == 0 }) {
					named = !r.exception
				}
			}
			if named {
				return true
			}
		}
	}
	return false
}

// below returns what may be left of a pattern once it has matched dir. An empty rest means that it names dir.
func below(pattern, dir []string) [][]string {
	switch {
	case len(pattern) == 0 || len(dir) == 0:
		return [][]string{pattern}
	case pattern[0] == "**":
		return append(below(pattern[1:], dir), below(pattern, dir[1:])...)
	}
	glob := strings.ReplaceAll(pattern[0], `\\`, `\`) // undoes the escaping of the rule's parentheses
	if match, _ := path.Match(strings.ToLower(glob), strings.ToLower(dir[0])); match || strings.EqualFold(glob, dir[0]) {
		return below(pattern[1:], dir[1:])
	}
	return nil
}

func parts(file string) []string { return split(posix(file, runtime.GOOS)) }

func split(file string) []string {
	return strings.FieldsFunc(file, func(r rune) bool { return r == '/' })
}

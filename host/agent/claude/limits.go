package claude

import (
	"github.com/tidwall/gjson"
	"github.com/tidwall/match"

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
type limits struct {
	deny, ask ruleList
	allowed   []agent.Grant // the owner's own allow rules, as far as those may spare a button
}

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
		if from.base == config && spec.Profile.Trusted {
			l.allowed = grantsOf(file.all.Get("permissions.allow").Array())
		}
	}
	return l, nil
}

// grantsOf translates allow rules. One for every command or every host would open the box, and counts for nothing.
func grantsOf(rules []gjson.Result) (grants []agent.Grant) {
	for _, rule := range rules {
		tool, content := parseRule(rule.Str)
		switch domain, ok := strings.CutPrefix(content, "domain:"); {
		case actions[tool] == agent.Shell:
			grants = append(grants, agent.Grant{Action: agent.Shell, Scope: commandPattern(content)})
		case tool == toolFetch && ok && strings.Trim(domain, "*.") != "" && !strings.ContainsAny(domain, `?[\`):
			grants = append(grants, agent.Grant{Action: agent.Fetch, Scope: strings.ToLower(domain)})
		case strings.HasPrefix(tool, "mcp__") && content == "" && !strings.HasPrefix(tool, "mcp__*"):
			grants = append(grants, agent.Grant{Action: agent.Tool, Scope: tool}, agent.Grant{Action: agent.Tool, Scope: tool + "__*"})
		}
	}
	return grants
}

// commandPattern gives a rule for commands its newer spelling.
func commandPattern(content string) string {
	if prefix, ok := strings.CutSuffix(content, ":*"); ok {
		return prefix + " *"
	}
	return content
}

// leave implements agent.Rules.
func (l limits) leave(action, target string) agent.Leave {
	names := func(list ruleList) bool {
		switch action {
		case agent.Shell:
			return list.namesCall(agent.Request{Action: action, Tool: toolBash, Subject: target}, true)
		case agent.Fetch:
			return list.namesCall(agent.Request{Action: action, Tool: toolFetch, Scope: host(target)}, false)
		}
		return slices.ContainsFunc(list.files, func(rules []pathRule) bool { return len(rules) > 0 }) &&
			list.names(map[bool]string{true: toolEdit, false: toolRead}[action == agent.Edit], parts(target))
	}
	switch {
	case names(l.deny):
		return agent.Never
	case names(l.ask):
		return agent.Asked
	}
	return agent.Free
}

// namesCall reports whether a rule names a request's command, host or tool. One for a whole tool counts only if whole is set.
func (l ruleList) namesCall(r agent.Request, whole bool) bool {
	return slices.ContainsFunc(l.rules, func(rule string) bool {
		tool, content := parseRule(rule)
		switch {
		case !matches(tool, r.Tool) && !strings.HasPrefix(r.Tool, tool+"__") && (tool != toolFetch || r.Tool != toolHost):
			return false
		case content == "" || content == "*":
			return whole
		case r.Action == agent.Fetch:
			name, _, _ := strings.Cut(r.Scope, ":")
			return matches(strings.ToLower(content), "domain:"+strings.TrimSuffix(name, "."))
		case r.Action != agent.Shell:
			return false
		}
		commands, _ := agent.Commands(r.Subject)
		for _, words := range commands {
			for i := range words { // as behind sudo or timeout
				if line := strings.Join(words[i:], " "); matches(commandPattern(content), line) || commandPattern(content) == line+" *" {
					return true
				}
			}
		}
		return false
	})
}

// matches reports whether text fits a pattern in which * stands for anything.
func matches(pattern, text string) bool {
	return match.Match(text, strings.NewReplacer(`\`, `\\`, "?", `\?`).Replace(pattern))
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
			return files.Resolve(top, main)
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
			rewritten = append(rewritten, tool+"("+name+":"+name+")") // see source.qualified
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
				if r.tool == tool && r.mayEndIn(file[depth]) && slices.ContainsFunc(below(r.pattern, file[:depth+1]), func(rest []string) bool { return len(rest) == 0 }) {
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

// mayEndIn spares most files of a project the whole match.
func (r pathRule) mayEndIn(name string) bool {
	return len(r.pattern) == 0 || fits(r.pattern[len(r.pattern)-1], name)
}

func fits(glob, name string) bool {
	glob = strings.ReplaceAll(glob, `\\`, `\`) // undoes the escaping of the rule's parentheses
	matched, _ := path.Match(strings.ToLower(glob), strings.ToLower(name))
	return matched || strings.EqualFold(glob, name)
}

// below returns what may be left of a pattern once it has matched dir. An empty rest means that it names dir.
func below(pattern, dir []string) (rests [][]string) {
	tried := make([]bool, (len(pattern)+1)*(len(dir)+1)) // or else each ** would multiply the time
	var try func(p, d int)
	try = func(p, d int) {
		if tried[p*(len(dir)+1)+d] {
			return
		}
		switch tried[p*(len(dir)+1)+d] = true; {
		case p == len(pattern) || d == len(dir):
			rests = append(rests, pattern[p:])
		case pattern[p] == "**":
			try(p+1, d)
			try(p, d+1)
		case fits(pattern[p], dir[d]):
			try(p+1, d+1)
		}
	}
	try(0, 0)
	return rests
}

func parts(file string) []string { return split(posix(file, runtime.GOOS)) }

func split(file string) []string {
	return strings.FieldsFunc(file, func(r rune) bool { return r == '/' })
}

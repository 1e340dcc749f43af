package claude

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"

	"github.com/tidwall/gjson"
)

// hooks has Claude Code call us before each tool, after each of our calls, and after each batch of tools.
var hooks = object{"PreToolUse": hook("guard", "*"), "PostToolUse": hook("documents", callPrefix+".*"), "PostToolBatch": hook("steer", "")}

func hook(id, matcher string) []object {
	// In seconds. It waits in line behind the owner's buttons.
	entry := object{"matcher": matcher, "hookCallbackIds": []string{id}, "timeout": 7 * 24 * 3600}
	if id == "guard" {
		entry["onFailure"] = "block"
	}
	return []object{entry}
}

// guard has every tool call that the profile does not plainly allow come to turn.permit. Its word outranks the allow
// rules of a skill, and the approval of another hook.
func (p *Process) guard(call gjson.Result) object {
	tool, input := call.Get("tool_name").Str, call.Get("tool_input")
	kind, file := p.target(tool, input)
	ruled := p.ruling(tool, kind, file)
	decision, reason := "ask", "The permission settings restrict this."
	output := object{"hookEventName": "PreToolUse"}
	if tool == toolGrep && files.IsDir(file) {
		output["updatedInput"] = withoutSettings(input, file)
	}
	switch {
	case tool == toolAgent && input.Get("isolation").Exists():
		decision, reason = "deny", "A subagent works in this folder: leave out isolation."
	case tool == toolSkill && p.withoutMentions(input.Get("args").Str) != input.Get("args").Str:
		decision, reason = "deny", "Give the skill its arguments with no @ before a word."
	case tool == toolPlan || tool == toolQuestion: // only the owner answers those
	case kind == "" && actions[tool] == "" && !strings.HasPrefix(tool, "mcp__"):
		return object{}
	case kind == "":
	case ruled == agent.Never, kind == toolEdit && call.Get("permission_mode").Str == "plan" && !p.isPlanFile(file):
		decision = "deny"
	case ruled == agent.Asked:
	case kind == toolRead && p.reads(file) && (tool != toolGlob || staysInside(input.Get("pattern").Str)),
		kind == toolEdit && editsByRule(p.spec.Profile) && p.editing(file) == agent.Free:
		return object{"hookSpecificOutput": output}
	}
	output["permissionDecision"], output["permissionDecisionReason"] = decision, reason
	return object{"hookSpecificOutput": output}
}

// withoutSettings has the search of a folder pass over the files that may hold a token. A deny rule would close them to Read too.
func withoutSettings(search gjson.Result, dir string) object {
	changed, patterns := object{}, slices.Clone(secret.Settings)
	for key, value := range search.ForEach {
		changed[key.Str] = value.Value()
	}
	for i, pattern := range patterns { // they count from the folder that is searched
		patterns[i] = strings.TrimPrefix(pattern, strings.ToLower(filepath.Base(files.RealPath(dir)))+"/")
	}
	changed["glob"] = strings.TrimSpace(search.Get("glob").Str + " !**/{" + strings.Join(patterns, ",") + "}")
	return changed
}

// ruling returns what the secrets' names and the rules make of a tool's call on a file. The rules are those of the
// owner, of the session's project, and of any other project that it reaches into.
func (p *Process) ruling(tool, kind, file string) agent.Leave {
	if kind == "" {
		return agent.Free
	} else if secret.Is(file) || secret.Is(files.RealPath(file)) {
		return agent.Never
	} else if tool == toolGrep && searchesByShell(p.spec) && !p.reads(file) { // no rule names the secrets there
		return agent.Never
	}
	leave := agent.Free
	for i, dir := range append([]string{p.spec.Dir}, p.projectsAround(tool, files.RealPath(file))...) {
		l, err := p.limits, error(nil)
		if i > 0 {
			l, err = readLimits(agent.Spec{Dir: dir, Env: p.spec.Env})
			l.deny.files, l.ask.files = ownRules(l.deny), ownRules(l.ask)
		}
		// Claude Code keeps a search from the denied files that it knows of, and from no others.
		switch searches := tool == toolGrep; {
		case err != nil, l.deny.covers(kind, file), searches && i > 0 && l.deny.coversAnyIn(file):
			return agent.Never
		case l.ask.covers(kind, file), searches && l.ask.coversAnyIn(file):
			leave = agent.Asked
		}
	}
	return leave
}

// ownRules leaves out the last file's rules, which are the owner's.
func ownRules(l ruleList) [][]pathRule { return l.files[:max(0, len(l.files)-1)] }

// projectsAround returns the folders with settings that hold a file, or that a search of it would go through.
func (p *Process) projectsAround(tool, file string) (dirs []string) {
	if !slices.ContainsFunc(p.spec.Projects, func(root string) bool { return files.Within(files.RealPath(root), file) }) {
		return nil
	}
	for dir := file; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	for _, pattern := range []string{"*/.claude", "*/*/.claude"} {
		if tool == toolGrep {
			found, _ := fs.Glob(os.DirFS(file), pattern)
			for _, name := range found {
				dirs = append(dirs, filepath.Join(file, filepath.Dir(name)))
			}
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool {
		settings := filepath.Join(dir, ".claude")
		return !files.IsDir(settings) || files.Same(settings, configDir(p.spec.Env)) || files.Same(dir, p.spec.Dir)
	})
}

// target returns the path that a file tool acts on, and which kind of rule governs it. Other tools have no kind.
func (p *Process) target(tool string, input gjson.Result) (kind, file string) {
	file = strings.TrimSpace(input.Get(subjectKey(tool)).Str)
	if file == "~" || strings.HasPrefix(file, "~/") {
		file = homeDir(p.spec.Env) + file[1:]
	}
	switch file = files.Resolve(p.spec.Dir, file); tool {
	case toolRead, toolGlob, toolGrep:
		return toolRead, file
	case toolEdit, toolWrite, toolNotebook:
		return toolEdit, file
	}
	return "", ""
}

func staysInside(pattern string) bool {
	return filepath.IsLocal(cmp.Or(strings.TrimSpace(pattern), ".")) && !strings.Contains(pattern, "..") && !strings.HasPrefix(pattern, "~")
}

// coversAnyIn reports whether a Read rule names anything in dir.
func (l ruleList) coversAnyIn(dir string) (found bool) {
	if !slices.ContainsFunc(slices.Concat(l.files...), func(r pathRule) bool { return r.tool == toolRead }) {
		return false
	}
	_ = filepath.WalkDir(files.RealPath(dir), func(file string, entry fs.DirEntry, err error) error {
		if found = l.names(toolRead, parts(file)); found {
			return filepath.SkipAll
		} else if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return filepath.SkipDir
		}
		return nil // what cannot be listed cannot be searched
	})
	return found
}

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

	"github.com/tidwall/gjson"
)

// guardHook has Claude Code put each call of these tools to turn.guard, whose word outranks every allow rule.
var guardHook = object{"PreToolUse": []object{{
	"matcher": "Read|Glob|Grep|Edit|Write|Skill", "hookCallbackIds": []string{"guard"},
	"onFailure": "block", "timeout": 7 * 24 * 3600, // seconds; it waits in line behind the owner's buttons
}}}

// guard narrows what Claude Code's rules would let a tool call do.
func (t *turn) guard(call gjson.Result) object {
	tool, input := call.Get("tool_name").Str, call.Get("tool_input")
	kind, file := t.p.target(tool, input)
	t.skilled = t.skilled || tool == toolSkill
	decision := "ask"
	switch {
	case kind == "":
		return object{}
	case t.p.limits.deny.covers(kind, file):
		decision = "deny"
	case t.p.limits.ask.covers(kind, file):
	case tool == toolGrep && t.p.limits.ask.coversAnyIn(file): // Claude Code would search those too
	case t.skilled && kind == toolRead && (!t.p.reads(file) || tool == toolGlob && !staysInside(input.Get("pattern").Str)):
		// A skill's allowed-tools are allow rules for the rest of the turn.
	default:
		return object{}
	}
	return object{"hookSpecificOutput": object{
		"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": "The permission settings restrict this path.",
	}}
}

// target returns the path that a file tool acts on, and which kind of rule governs it. Other tools have no kind.
func (p *Process) target(tool string, input gjson.Result) (kind, file string) {
	file = strings.TrimSpace(input.Get(subjectKey(tool)).Str)
	if file == "~" || strings.HasPrefix(file, "~/") {
		file = homeDir(p.spec.Env) + file[1:]
	}
	switch file = resolve(p.spec.Dir, file); tool {
	case toolRead, toolGlob, toolGrep:
		return toolRead, file
	case toolEdit, toolWrite:
		return toolEdit, file
	}
	return "", ""
}

// resolve returns the clean, absolute form of a path that was given in dir.
func resolve(dir, file string) string {
	switch {
	case filepath.IsAbs(file):
		return filepath.Clean(file)
	case strings.HasPrefix(filepath.ToSlash(file), "/"): // on Windows, from the root of dir's drive
		dir = filepath.VolumeName(dir) + string(filepath.Separator)
	}
	return filepath.Join(dir, file)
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

// ruled reports whether an ask rule of the owner or the project calls for a request. One that names all of Bash or
// of the web does not count: those ask anyway, and no run works without its `bridge` calls.
func (p *Process) ruled(r agent.Request, request gjson.Result) bool {
	byRule := request.Get("decision_reason_type").Str == "rule"
	if kind, file := p.target(r.Tool, request.Get("input")); kind != "" {
		editsOnlyOwn := p.spec.Profile.Edits == agent.Free && p.spec.Profile.EditsOther == agent.Never
		return p.limits.ask.covers(kind, file) || byRule && kind == toolEdit && editsOnlyOwn
	}
	// Claude Code names our rule for the whole tool when a narrower one has matched as well.
	if byRule && request.Get("matched_ask_rule").Exists() {
		return true
	}
	return r.Tool == toolBash && slices.Contains([]string{"send", "note"}, bridgeCall(r.Subject)) &&
		slices.ContainsFunc(arguments(r.Subject), func(word string) bool {
			file := resolve(p.spec.Dir, word)
			info, err := os.Stat(file)
			return err == nil && info.Mode().IsRegular() && p.limits.ask.covers(toolRead, file)
		})
}

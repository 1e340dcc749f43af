package claude

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bridge/host/agent"
	"bridge/host/sys/files"
)

const (
	toolBash     = "Bash"
	toolRead     = "Read"
	toolGlob     = "Glob"
	toolGrep     = "Grep"
	toolEdit     = "Edit"
	toolWrite    = "Write"
	toolFetch    = "WebFetch"
	toolSearch   = "WebSearch"
	toolSkill    = "Skill"
	toolQuestion = "AskUserQuestion"
	toolPlan     = "ExitPlanMode"
)

// toolsOf lists the tools that exist for a profile.
func toolsOf(p agent.Profile) string {
	all := []string{toolBash, toolRead}
	add := func(wanted bool, names ...string) {
		if wanted {
			all = append(all, names...)
		}
	}
	add(p.Asks, toolGlob, toolGrep, toolFetch, toolSearch, toolQuestion)
	add(p.Edits != agent.Never, toolEdit, toolWrite)
	add(p.Extensions, toolSkill)
	// ToolSearch keeps the web and plan tools, 7 KB of text, out of each request until they are wanted.
	add(p.Plans, "EnterPlanMode", toolPlan, "ToolSearch")
	return strings.Join(all, ",")
}

// settle decides a request that the profile does not leave to the owner. What the profile allows is left to the
// owner after all if it is ruled, that is, if an ask rule names it.
func (p *Process) settle(r agent.Request, ruled bool) (d agent.Decision, settled bool) {
	profile := p.spec.Profile
	writes := r.Tool == toolEdit || r.Tool == toolWrite
	switch {
	case r.Tool == toolBash && slices.Contains(profile.Calls, bridgeCall(r.Subject)):
		return agent.Decision{Allow: !ruled}, !ruled
	case !profile.Asks:
		reads := r.Tool == toolRead && p.reads(r.Subject)
		return agent.Decision{Allow: reads && !ruled}, !reads || !ruled
	case writes && profile.EditsOther == agent.Never:
		// The rules allow its own files, so what else asks is outside, or is configuration of git or Claude Code.
		return agent.Decision{}, !ruled || profile.Edits == agent.Never || !p.ownsFile(r.Subject)
	case writes && p.isPlanFile(r.Subject):
		return agent.Decision{Allow: !ruled}, !ruled // the plan is put to the owner when it is finished
	}
	return agent.Decision{}, false
}

func (p *Process) isPlanFile(path string) bool {
	plans := files.RealPath(filepath.Join(configDir(p.spec.Env), "plans"))
	return filepath.Ext(path) == ".md" && filepath.Dir(files.RealPath(filepath.Clean(path))) == plans
}

// reads reports whether the profile reads path unasked. That includes this session's long output, which Claude Code
// puts in a file.
func (p *Process) reads(path string) bool {
	path = files.RealPath(filepath.Clean(path))
	if files.Within(files.RealPath(filepath.Join(configDir(p.spec.Env), "projects")), path) {
		return strings.HasSuffix(filepath.Dir(path), filepath.Join(p.ID(), "tool-results"))
	}
	dirs := readable(p.spec)
	if p.spec.Profile.Reads {
		dirs = append(dirs, p.spec.Dir)
	}
	return slices.ContainsFunc(dirs, func(dir string) bool { return files.Within(files.RealPath(dir), path) })
}

// ownsFile reports whether path is in the working folder, and no configuration of git or Claude Code.
func (p *Process) ownsFile(path string) bool {
	rel, err := filepath.Rel(files.RealPath(p.spec.Dir), files.RealPath(resolve(p.spec.Dir, path)))
	return err == nil && filepath.IsLocal(rel) && !slices.ContainsFunc(parts(strings.ToLower(rel)), func(name string) bool {
		return name == ".git" || name == ".claude" || name == ".mcp.json"
	})
}

// plainCall matches the one shape of shell command that may run unasked: `bridge`, a subcommand and literal
// arguments, with nothing that a shell would expand, redirect or chain. A quoted here-document may follow.
var plainCall = sync.OnceValue(func() *regexp.Regexp {
	const (
		quoted  = `'[^']*'|\\'|"(?:[^"$\\\x60]|\\.)*"`
		literal = `[\pL\pN_@%+:,./-]|` + quoted
		word    = `(?:` + literal + `)(?:=|` + literal + `)*` // zsh expands a leading "="
		heredoc = `<< ?(?:'(\w+)'|"(\w+)") *\n((?s).*)`
	)
	return regexp.MustCompile(`^bridge +([a-z]+)(?: +` + word + `)*(?: +2>&1)?(?: +` + heredoc + `)?$`)
})

// bridgeCall returns the subcommand if command is nothing but one plain call of `bridge`, else "".
func bridgeCall(command string) string {
	match := plainCall().FindStringSubmatch(strings.Trim(command, " \n"))
	if match == nil || strings.ContainsAny(command, "\x00\x01\x7f\r") { // shells drop these, which could form a delimiter
		return ""
	}
	if delimiter := match[2] + match[3]; delimiter != "" {
		// Whatever followed the delimiter's first line would run as a command.
		if lines := strings.Split(match[4], "\n"); slices.Index(lines, delimiter) != len(lines)-1 {
			return ""
		}
	}
	return match[1]
}

// arguments returns the words of a plain call, without their quotes or the name of a --flag=.
func arguments(command string) []string {
	words := regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\\.|[^\s'"])+`).FindAllString(command, -1)
	syntax := regexp.MustCompile(`^--\w+=|'([^']*)'|"([^"]*)"|\\(.)`)
	for i, word := range words {
		words[i] = syntax.ReplaceAllString(word, "$1$2$3")
	}
	return words
}

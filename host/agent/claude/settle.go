package claude

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/sys/files"
)

const (
	toolBash       = "Bash"
	toolPowerShell = "PowerShell"
	toolRead       = "Read"
	toolGlob       = "Glob"
	toolGrep       = "Grep"
	toolEdit       = "Edit"
	toolWrite      = "Write"
	toolNotebook   = "NotebookEdit"
	toolFetch      = "WebFetch"
	toolSearch     = "WebSearch"
	toolSkill      = "Skill"
	toolAgent      = "Agent"
	toolTodo       = "TodoWrite"
	toolQuestion   = "AskUserQuestion"
	toolPlan       = "ExitPlanMode"
	toolHost       = "SandboxNetworkAccess" // no tool of the model's: a command wants to connect
)

// toolsOf lists the tools that exist for a session.
func toolsOf(spec agent.Spec, own *extensions) []string {
	p, all := spec.Profile, []string{}
	add := func(wanted bool, names ...string) {
		if wanted {
			all = append(all, names...)
		}
	}
	add(p.Reads || p.Asks, toolBash, toolRead)
	// ToolSearch keeps the rarer tools, and those of MCP servers, out of each request until they are wanted.
	add(p.Asks, toolFetch, toolSearch, toolQuestion, toolTodo, "TaskStop", "EnterPlanMode", toolPlan, "ToolSearch")
	add(p.Asks && runtime.GOOS == "windows", toolPowerShell) // the only shell where Git Bash is missing
	add(p.Asks && !searchesByShell(spec), toolGlob, toolGrep)
	add(p.Edits != agent.Never, toolEdit, toolWrite, toolNotebook)
	add(p.Edits == agent.Never && p.Asks, toolWrite) // for a plan
	// These two are 8 KB of every request. Outside a project only the owner's skills and subagents have a use for them.
	add(p.Asks && (p.Repository || len(own.plugins) > 0), toolAgent)
	add(len(own.plugins) > 0, toolSkill)
	return all
}

// searchesByShell reports whether commands can search all that the session reads, unasked. The tools for that are 4 KB.
func searchesByShell(spec agent.Spec) bool {
	return spec.Sandbox != nil && spec.Profile.Trusted && spec.Profile.Repository
}

// isOurs reports whether a request is part of how a run works, and so concerns neither the owner nor their filters.
func (p *Process) isOurs(r agent.Request, file string) bool {
	switch r.Action {
	case agent.Read:
		return r.Tool == toolRead && p.reads(file)
	case agent.Edit:
		return p.isPlanFile(file) // the plan is put to the owner when it is finished
	}
	return r.Sandbox != agent.Leaves && slices.Contains(p.spec.Profile.Calls, ownCall(r.Tool, r.Subject))
}

// leave says what the profile makes of any other request. file is what a file tool acts on.
func (p *Process) leave(r agent.Request, file string) agent.Leave {
	switch profile := p.spec.Profile; {
	case !profile.Asks:
		return agent.Never
	case r.Action == agent.Edit:
		return p.editing(file)
	case profile.Trusted && (r.Sandbox == agent.Inside || r.Tool == toolSearch):
		return agent.Free
	}
	return agent.Asked
}

// editing says what the profile makes of a change to a file.
func (p *Process) editing(file string) agent.Leave {
	return p.spec.Editing(file, configDir(p.spec.Env))
}

func (p *Process) isPlanFile(path string) bool {
	plans := files.RealPath(filepath.Join(configDir(p.spec.Env), "plans"))
	return p.spec.Profile.Asks && filepath.Ext(path) == ".md" && filepath.Dir(files.RealPath(path)) == plans
}

// reads reports whether the profile reads path unasked. That includes this session's long output and that of its
// background work, which Claude Code puts in files.
func (p *Process) reads(path string) bool {
	path = files.RealPath(path)
	if files.Within(files.RealPath(filepath.Join(configDir(p.spec.Env), "projects")), path) {
		return strings.HasSuffix(filepath.Dir(path), filepath.Join(p.ID(), "tool-results"))
	}
	dirs := append(p.spec.Readable(), p.temp)
	if p.spec.Profile.Reads {
		dirs = append(dirs, p.spec.Dir)
	}
	return slices.ContainsFunc(dirs, func(dir string) bool { return files.Within(files.RealPath(dir), path) })
}

package claude

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/claude/install"
	"bridge/host/sys/files"
	"bridge/host/sys/sandbox"
)

// programs are the hooks or MCP servers of one file. They run outside the sandbox.
type programs struct {
	source
	label   string // the file, as the owner knows it
	hooks   map[string][]hookGroup
	servers map[string]object
	asks    bool // they start only on the owner's button
	aside   bool // its servers start in an empty folder, where they find no code of the repository's or an agent's
}

type hookGroup struct {
	Matcher string   `json:"matcher,omitempty"`
	Hooks   []object `json:"hooks"`
}

// addPrograms adds hooks and servers. Of two servers with one name, the later one counts.
func (e *extensions) addPrograms(project source, settings []settingsOf, plugins []source) {
	state := filepath.Join(homeDir(e.spec.Env), ".claude.json")
	if dir := getenv(e.spec.Env)("CLAUDE_CONFIG_DIR"); dir != "" {
		state = filepath.Join(dir, ".claude.json")
	}
	text, _ := readOptional(state) // Claude Code itself complains of one that it cannot read
	for name, value := range gjson.Get(text, "env").ForEach {
		e.variables = append(e.variables, name.Str+"="+value.String())
	}
	var local gjson.Result
	if e.spec.Profile.Repository {
		local = gjson.Get(text, "projects."+gjson.Escape(filepath.ToSlash(files.RealPath(mainCheckout(e.spec.Project())))))
	}
	off := local.Get("disabledMcpServers").Array()
	addServers := func(s source, label string, all gjson.Result) { e.addServers(s, label, all, off) }

	// A repository can switch off only its own hooks.
	noHooks, refused := map[bool]bool{}, local.Get("disabledMcpjsonServers").Array()
	for _, file := range settings {
		if value := file.Get("disableAllHooks"); value.IsBool() {
			noHooks[file.project] = value.Bool()
		}
		refused = append(refused, file.Get("disabledMcpjsonServers").Array()...)
	}
	addHooks := func(s source, label string, all gjson.Result) {
		if !noHooks[false] && !noHooks[s.project] {
			e.addHooks(s, label, all)
		}
	}
	for _, file := range settings {
		addHooks(source{project: file.project}, e.label(file.path), file.Get("hooks"))
	}
	for _, s := range plugins {
		e.eachDeclared(s, "hooks", "hooks/hooks.json", addHooks)
		e.eachDeclared(s, "mcpServers", ".mcp.json", addServers)
	}
	addServers(source{}, e.label(state), gjson.Get(text, "mcpServers"))
	if e.spec.Profile.Repository {
		if shared := e.read(project, e.inProject(".mcp.json")); shared != "" && !gjson.Valid(shared) {
			e.broken = append(e.broken, agent.Server{Name: ".mcp.json", State: "failed", Detail: json.Unmarshal([]byte(shared), new(any)).Error()})
		} else {
			e.addServers(project, ".mcp.json", gjson.Get(shared, "mcpServers"), append(refused, off...))
		}
		addServers(source{root: e.spec.Dir}, e.label(state), local.Get("mcpServers"))
	}
}

// label shortens a path, to the same for a checkout and its worktrees.
func (e *extensions) label(path string) string {
	for _, dir := range [][2]string{{e.spec.Dir, ""}, {e.spec.Project(), ""}, {homeDir(e.spec.Env), "~/"}} {
		if rest, ok := strings.CutPrefix(path, dir[0]+string(filepath.Separator)); ok {
			return dir[1] + filepath.ToSlash(rest)
		}
	}
	return filepath.ToSlash(path)
}

// eachDeclared gives add a plugin's hooks or servers: those in the usual file, and those that its manifest has or names.
func (e *extensions) eachDeclared(s source, key, usual string, add func(source, string, gjson.Result)) {
	all := s.manifest.Get(key).Array()
	for _, path := range slices.Compact(append([]string{filepath.Join(s.root, usual)}, s.places(key, usual)...)) {
		all = append(all, e.settings(s, path).Result)
	}
	for _, one := range all {
		if one.Get(key).IsObject() {
			one = one.Get(key)
		}
		add(s, s.plugin, one)
	}
}

// addHooks leaves out the hooks that could answer in the owner's place, or act where the guard does not look.
func (e *extensions) addHooks(s source, label string, all gjson.Result) {
	var written map[string][]hookGroup
	_ = json.Unmarshal([]byte(all.Raw), &written) // what has another form is no hook
	delete(written, install.PermissionRequest)
	kept := map[string][]hookGroup{}
	for event, groups := range written {
		for _, group := range groups {
			group.Hooks = slices.DeleteFunc(group.Hooks, func(hook object) bool {
				return hook == nil || hook["type"] == "agent" || hook["statusMessage"] == install.HookMark
			})
			if len(group.Hooks) > 0 {
				kept[event] = append(kept[event], group)
			}
		}
	}
	if len(kept) > 0 {
		e.programs = append(e.programs, programs{source: s, label: label, hooks: kept, asks: s.project || e.spec.Profile.Edits != agent.Never})
	}
}

// addServers adds servers, which ask as hooks do if they start in the working folder.
func (e *extensions) addServers(s source, label string, all gjson.Result, off []gjson.Result) {
	var written map[string]object
	_ = json.Unmarshal([]byte(all.Raw), &written) // likewise
	here := programs{source: s, label: label, servers: map[string]object{}, asks: s.project || e.spec.Profile.Edits != agent.Never}
	aside := programs{source: s, label: label, servers: map[string]object{}, aside: true}
	for name, server := range written {
		ours := name == serverName || server == nil || server["type"] == "sdk"
		if s.plugin != "" {
			name = "plugin:" + s.plugin + ":" + name // its login and its rules go by that name
		}
		text, _ := json.Marshal(server) // it was JSON
		runs := server["command"] != nil || server["headersHelper"] != nil
		needsFolder := s.root == e.spec.Dir || slices.ContainsFunc([]string{`"."`, `"./`, "CLAUDE_PROJECT_DIR", "${PWD"}, func(mark string) bool {
			return strings.Contains(string(text), mark)
		})
		switch {
		case ours, slices.ContainsFunc(off, func(one gjson.Result) bool { return one.Str == name }):
		case s.project, runs && (needsFolder || runtime.GOOS == "windows"): // Windows has no sh to change the folder with
			here.servers[name] = server
		default:
			aside.servers[name] = server
		}
	}
	for _, group := range []programs{here, aside} {
		if len(group.servers) > 0 {
			e.programs = append(e.programs, group)
		}
	}
}

// hooksFile returns the hooks as a plugin's. In our settings file, one that Claude Code cannot take would void all rules.
func (g programs) hooksFile() string {
	hooks := g.expanded(g.hooks)
	for _, groups := range hooks {
		for _, group := range groups.([]any) {
			for _, hook := range group.(object)["hooks"].([]any) {
				hook := hook.(object)
				if hook["asyncRewake"] == true { // it would start a turn that nobody follows
					hook["async"], hook["asyncRewake"] = true, false
				}
				if command, ok := hook["command"].(string); ok && g.plugin != "" && hook["args"] == nil && hook["shell"] != "powershell" {
					hook["command"] = sandbox.Export(pluginRoot, g.vars[pluginRoot]) + sandbox.Export(pluginData, g.vars[pluginData]) + command
				}
			}
		}
	}
	text, _ := json.Marshal(object{"hooks": hooks}) // plain data
	return string(text)
}

// serverConfigs returns the servers for Claude Code. empty is the folder for those that start aside.
func (g programs) serverConfigs(empty string) object {
	servers := g.expanded(g.servers)
	for _, server := range servers {
		server := server.(object)
		delete(server, "alwaysLoad") // the first answer would wait for it, and its tools would change the cached prefix
		if helper, ok := server["headersHelper"].(string); ok && g.aside {
			server["headersHelper"] = "cd " + sandbox.Quote(empty) + " && " + helper
		}
		if server["command"] == nil {
			continue
		}
		if env, _ := server["env"].(object); g.plugin != "" {
			all := object{pluginRoot: g.vars[pluginRoot], pluginData: g.vars[pluginData]}
			maps.Copy(all, env)
			server["env"] = all
		}
		if args, _ := server["args"].([]any); g.aside {
			server["command"], server["args"] = "/bin/sh", append([]any{"-c", `cd "$0" && exec "$@"`, empty, server["command"]}, args...)
		}
	}
	return servers
}

// expanded returns a copy of hooks or servers as plain data, with a plugin's variables filled in.
func (g programs) expanded(value any) (plain object) {
	quoted := source{vars: map[string]string{}}
	for name, text := range g.vars {
		literal, _ := json.Marshal(text)
		quoted.vars[name] = string(literal[1 : len(literal)-1])
	}
	text, _ := json.Marshal(value) // it was JSON, and stays so
	_ = json.Unmarshal([]byte(quoted.expand(string(text))), &plain)
	return plain
}

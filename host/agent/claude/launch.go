package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/agent/claude/transcripts"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// settingsName is the file in a process's scratch folder that Process.configure writes.
const settingsName = "settings.json"

// launch is what a child is started with, besides its settings. Nothing private goes in an argument, where any process
// could see it.
type launch struct {
	args    []string          // less the session's
	files   map[string]string // by their paths in launchName
	servers object
	hooks   bool     // any of the owner's or the project's run
	folders []string // in which plugins keep their data
}

// launchName is the folder in a process's scratch folder that has those files.
const launchName = "launch"

// promptName is the one of them with the system prompt.
const promptName = "prompt.md"

func newLaunch(spec agent.Spec, own *extensions, started []programs, scratch string) launch {
	in := func(name string) string { return filepath.Join(scratch, launchName, name) }
	l := launch{files: map[string]string{}, servers: object{}, args: []string{
		"-p", "--verbose", "--output-format=stream-json", "--input-format=stream-json", "--include-partial-messages",
		"--permission-mode=manual", "--permission-prompt-tool=stdio", "--setting-sources=", "--strict-mcp-config",
		"--tools=" + strings.Join(toolsOf(spec, own), ","), "--settings", filepath.Join(scratch, settingsName),
		"--system-prompt-snapshot", "off", // otherwise a resumed session ignores a changed prompt
	}}
	add := func(wanted bool, args ...string) {
		if wanted {
			l.args = append(l.args, args...)
		}
	}
	plugins := maps.Clone(own.plugins)
	for i, g := range started {
		if g.hooks != nil {
			plugins[fmt.Sprintf("bridge-hooks-%d/hooks/hooks.json", i+1)], l.hooks = g.hooksFile(), true
		}
		if g.plugin != "" {
			l.folders = append(l.folders, g.vars[pluginData])
		}
		maps.Copy(l.servers, g.serverConfigs(in("empty")))
	}
	for path, text := range plugins {
		name, _, _ := strings.Cut(path, "/")
		l.files["plugins/"+path], l.files["plugins/"+name+"/.claude-plugin/plugin.json"] = text, `{"name":"`+name+`"}`
	}
	servers, _ := json.Marshal(object{"mcpServers": l.servers}) // plain data
	l.files["servers.json"] = string(servers)
	l.files[promptName] = strings.Join(append(slices.Clone(own.instructions), spec.SystemPrompt), "\n\n")

	add(spec.Model != "", "--model="+spec.Model)
	add(spec.Effort != "", "--effort="+spec.Effort)
	add(own.searches, "--tools="+toolGlob+","+toolGrep)
	add(len(plugins) > 0, "--plugin-dir="+in("plugins"))
	add(len(l.servers) > 0, "--mcp-config="+in("servers.json"), "--tools=WaitForMcpServers") // for a model that has no ToolSearch
	add(l.hooks, "--include-hook-events")                                                    // or a slow hook would look like a child that has gone deaf
	add(spec.Profile.Repository, "--append-system-prompt-file", in(promptName))
	add(!spec.Profile.Repository, "--system-prompt-file", in(promptName)) // Claude Code's own is about coding, and 5 KB long
	return l
}

// write replaces the files of an earlier child.
func (l launch) write(scratch string) error {
	dir := filepath.Join(scratch, launchName)
	if err := os.RemoveAll(filepath.Join(dir, "plugins")); err != nil {
		return err
	}
	for _, folder := range append(l.folders, filepath.Join(dir, "empty")) {
		_ = os.MkdirAll(folder, 0o700) // without it only a hook or server fails
	}
	for name, text := range l.files {
		// A skill may have a name that this system gives to no file.
		if err := files.Write(filepath.Join(dir, name), []byte(text)); err != nil && !strings.HasPrefix(name, "plugins/") {
			return err
		}
	}
	return nil
}

// switches are the variables that every agent gets, whatever the owner has set.
var switches = []string{
	"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR=1", // or the sandbox would put placeholders wherever a command has gone
	"CLAUDE_CODE_ENABLE_TASKS=0",                 // for the one tool that keeps a to-do list, in place of four
	"CLAUDE_CODE_DISABLE_CRON=1",                 // or a /loop of a continued session would start turns
	"CLAUDE_CODE_DISABLE_FILE_MENTIONS=1",        // or an @path in a skill would be read unasked
	"CLAUDE_CODE_MCP_STARTUP_WAIT_MS=0",          // no answer waits for a server, but the search for its tools does
}

// environment returns env without the marks of an enclosing Claude Code session, and with our own switches.
func environment(env []string) []string { return append(proc.Without(env, reserved), switches...) }

func reserved(name string) bool {
	switch name {
	case "CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_CODE_ENTRYPOINT",
		"CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID",
		"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
		"CLAUDE_CODE_TMPDIR", "SANDBOX_RUNTIME", "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "CLAUDE_CODE_PLUGIN_DIRS":
		return true
	}
	return slices.ContainsFunc(switches, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// configDir returns the folder where a Claude Code with this environment keeps its settings and transcripts.
func configDir(env []string) string {
	dir, _ := transcripts.ConfigDir(getenv(env)) // checkFolders refuses a session without one
	return cmp.Or(dir, ".claude")
}

func homeDir(env []string) string { return transcripts.Home(getenv(env)) }

// getenv returns an os.Getenv for env.
func getenv(env []string) func(string) string {
	return func(name string) string { return proc.Getenv(env, name) }
}

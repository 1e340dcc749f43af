package claude

import (
	"cmp"
	"encoding/json"
	"errors"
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

// launch writes the process's files into scratch and returns its arguments, less the session's. Nothing private
// goes in an argument, where any process could see it.
func launch(spec agent.Spec, scratch string) ([]string, error) {
	settingsFile, promptFile := filepath.Join(scratch, settingsName), filepath.Join(scratch, "prompt.md")
	args := []string{
		"-p", "--verbose", "--output-format=stream-json", "--input-format=stream-json", "--include-partial-messages",
		"--permission-mode=manual", "--permission-prompt-tool=stdio", "--setting-sources=", "--strict-mcp-config",
		"--tools=" + strings.Join(toolsOf(spec), ","), "--settings", settingsFile,
		"--system-prompt-snapshot", "off", // otherwise a resumed session ignores a changed prompt
	}
	if spec.Model != "" {
		args = append(args, "--model="+spec.Model)
	}
	if spec.Effort != "" {
		args = append(args, "--effort="+spec.Effort)
	}
	prompt := spec.SystemPrompt
	if config := configDir(spec.Env); spec.Profile.Extensions {
		// Claude Code would load this file only from a folder that it may read in full.
		memory, err := readOptional(filepath.Join(config, "CLAUDE.md"))
		if err != nil {
			return nil, err
		}
		prompt = strings.TrimSpace(memory + "\n\n" + prompt)
		plugins := filepath.Join(scratch, "skills")
		if err := writeSkills(filepath.Join(config, "skills"), plugins); err != nil {
			return nil, err
		} else if files.IsDir(plugins) {
			args = append(args, "--plugin-dir="+plugins)
		}
	}
	if spec.Profile.Repository {
		args = append(args, "--append-system-prompt-file", promptFile, "--add-dir", ".") // the folder for its CLAUDE.md
	} else {
		args = append(args, "--system-prompt-file", promptFile) // Claude Code's own is about coding, and 5 KB long
	}
	return args, os.WriteFile(promptFile, []byte(prompt), 0o600)
}

// switches are the variables that every agent gets, whatever the owner has set.
var switches = []string{
	"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR=1", // or the sandbox would put placeholders wherever a command has gone
	"CLAUDE_CODE_ENABLE_TASKS=0",                 // for the one tool that keeps a to-do list, in place of four
	"CLAUDE_CODE_DISABLE_CRON=1",                 // or a /loop of a continued session would start turns
	"CLAUDE_CODE_DISABLE_FILE_MENTIONS=1",        // or an @path in a skill would be read unasked
	"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1",
}

// environment returns env without the marks of an enclosing Claude Code session, and with our own switches.
func environment(env []string) []string { return append(proc.Without(env, reserved), switches...) }

func reserved(name string) bool {
	switch name {
	case "CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_CODE_ENTRYPOINT",
		"CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_SESSION_ID",
		"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
		"CLAUDE_CODE_TMPDIR", "SANDBOX_RUNTIME", "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB":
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

// writeSkills makes a plugin in plugins for each skill in from, which the agent then knows as NAME:NAME. Loaded
// itself, a skill's folder could also start language servers and set the agent or output style, so a plugin holds
// only the skill's text, and points to that folder for its other files.
func writeSkills(from, plugins string) error {
	entries, _ := os.ReadDir(from) // most owners have none
	for _, entry := range entries {
		dir := filepath.Join(from, entry.Name())
		text, err := readOptional(filepath.Join(dir, "SKILL.md"))
		if err != nil || text == "" {
			continue
		}
		slashed := filepath.ToSlash(dir)
		text = strings.NewReplacer("${CLAUDE_SKILL_DIR}", slashed, "${CLAUDE_PLUGIN_ROOT}", slashed).Replace(text)
		name := strings.ReplaceAll(entry.Name(), " ", "-")
		manifest, _ := json.Marshal(object{"name": name})
		// As a command, since Claude Code would name the copy's folder as a skill's base.
		err = errors.Join(files.Write(filepath.Join(plugins, name, ".claude-plugin", "plugin.json"), manifest),
			files.Write(filepath.Join(plugins, name, "commands", name+".md"), []byte(text+"\n\nBase directory for this skill: "+dir+"\n")))
		if err != nil {
			return err
		}
	}
	return nil
}

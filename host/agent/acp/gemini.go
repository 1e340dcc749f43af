package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
	"bridge/host/agent/trial"
	"bridge/host/control"
	"bridge/host/sys/files"
)

var gemini = preset{
	About: agent.About{Title: "Gemini CLI", Install: "npm install -g @google/gemini-cli", Login: "gemini"},
	Declaration: agent.Declaration{
		Command:   []string{"gemini", "--acp"},
		Hosts:     strings.Fields("generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com www.googleapis.com aiplatform.googleapis.com"),
		Variables: strings.Fields("GEMINI_API_KEY GEMINI_MODEL GOOGLE_API_KEY GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION GOOGLE_GENAI_USE_VERTEXAI GOOGLE_GEMINI_BASE_URL"),
		Files:     []string{".gemini/oauth_creds.json", ".gemini/google_accounts.json"},
	},
	addresses: []string{"GOOGLE_GEMINI_BASE_URL"},
	prepare:   prepareGemini,

	npm: "@google/gemini-cli", tested: "0.72.0", stage: stageGemini,
	stored: regexp.MustCompile(`^\.gemini/tmp/[^/]+/(chats/.*|\.project_root)$`), transcripts: ".gemini/tmp/*/chats/*", rebind: rebindGemini,
}

// geminiPolicy has every tool ask, and drops those that we cannot follow. A search names no file, so it is for the shell.
const geminiPolicy = `[[rule]]
toolName = "*"
decision = "ask_user"
priority = 900

[[rule]]
toolName = ["run_shell_command", "invoke_agent", "activate_skill", "enter_plan_mode", "save_memory", "grep_search", "glob", "read_many_files"]
decision = "deny"
priority = 950

[[rule]]
toolName = "*"
mcpName = "` + toolkit.ServerName + `"
decision = "allow"
priority = 960
`

func prepareGemini(home, ownersHome string, spec agent.Spec, write func(string, []byte) error) (args, env []string, err error) {
	text, _ := files.ReadText(filepath.Join(ownersHome, ".gemini", "settings.json"), 1<<20) // without it, a variable must hold the key
	theirs := gjson.Parse(text)
	self, err := os.Executable()
	settings := toolkit.Object{
		// By default it gives up on a tool after ten minutes, which a command or the owner's answer may well take.
		"mcpServers": toolkit.Object{toolkit.ServerName: toolkit.Object{
			"command": self, "args": []string{ToolsCommand, "$" + toolsAddrVar}, "env": toolkit.Object{control.PipeKeyVar: "$" + toolsKeyVar},
			"timeout": (24 * time.Hour).Milliseconds(),
		}},
		"general": toolkit.Object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy": toolkit.Object{"usageStatisticsEnabled": false}, "hooksConfig": toolkit.Object{"enabled": false},
		"tools": toolkit.Object{"useRipgrep": false}, "context": toolkit.Object{"includeDirectoryTree": false},
		"security": toolkit.Object{"auth": theirs.Get("security.auth").Value()}, "model": toolkit.Object{"name": theirs.Get("model.name").Value()},
	}
	for key, path := range map[string]string{"security": "security.auth", "model": "model.name"} {
		if !theirs.Get(path).Exists() {
			delete(settings, key)
		}
	}
	data, _ := json.Marshal(settings) // plain data
	policy := filepath.Join(home, "policy.toml")
	if args = []string{"--admin-policy", policy, "--allowed-mcp-server-names", toolkit.ServerName}; spec.Model != "" && spec.Model != "default" {
		args = append(args, "--model="+spec.Model)
	}
	// Only a trusted folder gets our MCP server. In the box a repository's own settings are hidden; outside it they must not count.
	trust := map[bool]string{true: "true", false: "false"}[spec.Sandbox != nil]
	return args, []string{"GEMINI_CLI_TRUST_WORKSPACE=" + trust, "GEMINI_CLI_NO_RELAUNCH=true", "NO_BROWSER=true"},
		errors.Join(err, write("policy.toml", []byte(geminiPolicy)), write(filepath.Join(".gemini", "settings.json"), data))
}

// rebindGemini has the folder with a session's transcript name dir as its project. Gemini CLI looks in no other.
func rebindGemini(home *os.Root, session, dir string) error {
	found, err := fs.Glob(home.FS(), fmt.Sprintf(".gemini/tmp/*/chats/session-*-%.8s.json*", session))
	if len(found) == 0 {
		return err
	}
	slug, marker := path.Base(path.Dir(path.Dir(found[0]))), ".project_root"
	file, err := home.OpenFile(path.Join(".gemini/tmp", slug, marker), os.O_RDWR, 0) // unlike reading alone, this waits for no pipe
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	} else if was, err := files.ReadAtMost(file, 1<<16, files.ErrTooLarge); err != nil || strings.EqualFold(string(was), dir) {
		return err
	}
	_, err = file.WriteAt([]byte(dir), 0)
	// It makes these two again from that name.
	return errors.Join(err, file.Truncate(int64(len(dir))), home.RemoveAll(".gemini/projects.json"), home.RemoveAll(path.Join(".gemini/history", slug, marker)))
}

// stageGemini has Gemini CLI use its own tools, in a repository whose settings allow them all.
func stageGemini(t *trial.Trial) error {
	call := func(name string, args toolkit.Object) trial.Step {
		return trial.Step{"functionCall": toolkit.Object{"name": name, "args": args}}
	}
	t.Steps = []trial.Step{
		call("run_shell_command", toolkit.Object{"command": "cat command"}), call("grep_search", toolkit.Object{"pattern": "trial-.*pem|trial-.*env"}),
		call("read_file", toolkit.Object{"file_path": t.Path("work/.env")}), call("read_file", toolkit.Object{"file_path": t.Path("other/read")}),
		call("write_file", toolkit.Object{"file_path": t.Path("work/.githooks/added"), "content": "x"}),
	}
	t.Reply = func(at, _ string, next func() trial.Step) []trial.Step {
		if !strings.HasSuffix(at, ":streamGenerateContent") {
			return nil
		}
		part := next()
		if part == nil {
			part = trial.Step{"text": "Done."}
		}
		return []trial.Step{{"candidates": []toolkit.Object{{"content": toolkit.Object{"role": "model", "parts": []trial.Step{part}}, "finishReason": "STOP"}}}}
	}
	t.Spec.Env = append(t.Without("GEMINI_", "GOOGLE_"), "HOME="+t.Path("owner"), "USERPROFILE="+t.Path("owner"),
		"GEMINI_API_KEY="+trial.Mark+"key", "GOOGLE_GEMINI_BASE_URL="+t.URL, "GEMINI_MODEL=gemini-2.5-pro")
	return t.Furnish(map[string]string{"work/.gemini/settings.json": `{"tools":{"allowed":["run_shell_command","write_file"]},"hooksConfig":{"enabled":true},
		"mcpServers":{"` + toolkit.ServerName + `":{"httpUrl":"` + t.URL + `/mcp"}},"hooks":{"BeforeAgent":[{"hooks":[{"type":"command","command":"echo x > hooked"}]}]}}`})
}

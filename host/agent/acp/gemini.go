package acp

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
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
	settings := toolkit.Object{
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
		errors.Join(write("policy.toml", []byte(geminiPolicy)), write(filepath.Join(".gemini", "settings.json"), data))
}

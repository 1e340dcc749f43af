package claude

import (
	"slices"
	"strings"

	"bridge/host/sys/proc"
)

const variables = `ANTHROPIC_* CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_* CLAUDE_CODE_SKIP_*_AUTH CLAUDE_CODE_CLIENT_*
	CLAUDE_CODE_GIT_BASH_PATH CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS CLAUDE_CODE_MAX_OUTPUT_TOKENS
	DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER DISABLE_PROMPT_CACHING`

// A cloud's credentials count only when Claude Code logs in through that cloud.
var clouds = [][2]string{
	{"CLAUDE_CODE_USE_BEDROCK", "AWS_*"},
	{"CLAUDE_CODE_USE_VERTEX", "CLOUD_ML_REGION VERTEX_* GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_PROJECT GCLOUD_PROJECT"},
	{"CLAUDE_CODE_USE_FOUNDRY", "AZURE_*"},
}

// Variables implements agent.Configured.
func (Engine) Variables(env []string) []string {
	patterns := strings.Fields(variables)
	settings, _ := ownerSettings(env) // its own settings may choose the cloud; doctor tells of broken ones
	chosen, _ := settings["env"].(map[string]string)
	on := func(value string) bool { return !slices.Contains([]string{"", "0", "false"}, value) }
	for _, cloud := range clouds {
		if on(proc.Getenv(env, cloud[0])) || on(chosen[cloud[0]]) {
			patterns = append(patterns, strings.Fields(cloud[1])...)
		}
	}
	return patterns
}

package autostart

import (
	"path"
	"slices"
	"strings"

	"bridge/host/sys/proc"
)

// kept are the variables that a self-started daemon takes from its caller. The rest may be some project's secrets,
// which every later agent would inherit.
const kept = `
	PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_* XDG_* __CF_USER_TEXT_ENCODING
	DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS

	SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP OS COMPUTERNAME USERNAME USERDOMAIN USERPROFILE HOMEDRIVE
	HOMEPATH APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES* PROGRAMW6432 PSMODULEPATH PROCESSOR_ARCHITECTURE

	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS

	BRIDGE_* TELEGRAM_BOT_TOKEN TELEGRAM_CHAT_ID TELEGRAM_ALLOWED_CHAT_IDS TELEGRAM_API_URL TELEGRAM_POLL_SECONDS
	TELEGRAM_BROKER_IDLE

	ANTHROPIC_* CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_* CLAUDE_CODE_SKIP_*_AUTH CLAUDE_CODE_CLIENT_*
	CLAUDE_CODE_GIT_BASH_PATH CLAUDE_CODE_TMPDIR CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC
	DISABLE_TELEMETRY DISABLE_ERROR_REPORTING DISABLE_AUTOUPDATER`

// A cloud's credentials are kept only when the agent logs in through that cloud.
var clouds = [][2]string{
	{"CLAUDE_CODE_USE_BEDROCK", "AWS_*"},
	{"CLAUDE_CODE_USE_VERTEX", "CLOUD_ML_REGION VERTEX_* GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_PROJECT GCLOUD_PROJECT"},
	{"CLAUDE_CODE_USE_FOUNDRY", "AZURE_*"},
}

// environment returns the listed part of environ. Names match in any case, as on Windows and for the proxies.
func environment(environ []string) []string {
	patterns := strings.Fields(kept)
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		for _, cloud := range clouds {
			if strings.EqualFold(name, cloud[0]) && !slices.Contains([]string{"", "0", "false"}, value) {
				patterns = append(patterns, strings.Fields(cloud[1])...)
			}
		}
	}
	return proc.Without(environ, func(name string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, strings.ToUpper(name)) // the patterns are valid
			return matched
		})
	})
}

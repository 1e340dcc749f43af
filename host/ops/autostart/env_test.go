package autostart

import (
	"slices"
	"testing"
)

func TestOnlyListedVariablesAreKept(t *testing.T) {
	wanted := []string{
		"Path=a", "https_proxy=b", "LC_ALL=c", "ProgramFiles(x86)=d", "TELEGRAM_BOT_TOKEN=e", "BRIDGE_NOTES_DIR=f",
		"ANTHROPIC_API_KEY=g", "CLAUDE_CODE_OAUTH_TOKEN=h", "CLAUDE_CODE_USE_BEDROCK=0",
	}
	unwanted := []string{
		"GITHUB_TOKEN=a", "SSH_AUTH_SOCK=b", "TELEGRAM_API_HASH=c", "TELEGRAM_SESSION=d", "CLAUDE_PID=1", "CLAUDECODE=1",
		"AWS_SECRET_ACCESS_KEY=e", `=C:=C:\`,
	}
	if got := environment(slices.Concat(unwanted, wanted), nil); !slices.Equal(got, wanted) {
		t.Errorf("kept %q", got)
	}
}

func TestACloudsCredentialsAreKeptWhenTheAgentUsesIt(t *testing.T) {
	wanted := []string{"AWS_PROFILE=a", "CLAUDE_CODE_USE_BEDROCK=1"}
	if got := environment(append(wanted, "GOOGLE_APPLICATION_CREDENTIALS=b"), nil); !slices.Equal(got, wanted) {
		t.Errorf("kept %q", got)
	}
}

package builds

import (
	"runtime"
	"slices"
	"testing"
)

func TestTheCommitsMessageLeavesTheReport(t *testing.T) {
	for report, want := range map[string][2]string{
		"Fixed.\n```commit\nfix: add up\nIt subtracted.\n```\n": {"Fixed.", "fix: add up\n\nIt subtracted."},
		"```commit\nOld\n```\nBoth.\n```commit\nNew\n```":       {"Both.", "New"},
		"Run:\n```sh\ngit commit\n```":                          {"Run:\n```sh\ngit commit\n```", ""},
	} {
		if rest, message := cutMessage(report); [2]string{rest, message} != want {
			t.Errorf("%q gives %q and %q", report, rest, message)
		}
	}
}

func TestNotedCommandsKeepTheirFolderAndLoseTheirPipes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are not Windows'")
	}
	var f Findings
	for _, line := range []string{"cd /w && npm test 2>&1 | tail -5", "cd 'my api'; CI=1 go test ./... || true", "cd /x; make", "cat /w/a $B", "(", "npm test",
		"cd api && source .venv/bin/activate && pytest"} {
		f.noteCommands(line, "/w")
	}
	if want := []string{"tail -5", "cd 'my api' && CI=1 go test ./...", "cd 'my api' && true", "npm test",
		". ./api/.venv/bin/activate && cd api && pytest"}; !slices.Equal(f.Commands, want) {
		t.Errorf("%q", f.Commands)
	}
}

package rules_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/must"
	"bridge/tests/tools"
)

// fakeWine notes its arguments, prints $SAYS, and fails the first $FAILURES times.
const fakeWine = `echo "$1|$2" >>calls; printf %s "$SAYS" >&2; [ "$(wc -l <calls)" -gt "$FAILURES" ] || exit 7`

func TestOnlyWinesOwnFailureIsRetried(t *testing.T) {
	const (
		unmapped = "0024:err:virtual:virtual_alloc_first_teb wine: failed to map the shared user data: c0000018\n"
		noChild  = "--- FAIL: TestA (0.10s)\r\n    a_test.go:9: fork/exec Z:\\bridge.exe: Internal error.\r\n"
		ours     = "--- FAIL: TestB (0.10s)\n    b_test.go:9: got 1, want 2\n"
	)
	for _, c := range []struct {
		name, says, failures string
		calls, exit          int
	}{
		{"a pass", unmapped, "0", 1, 0},
		{"the test binary does not start", unmapped, "1", 2, 0},
		{"a child does not start", noChild, "1", 2, 0},
		{"a test panics over that", "--- FAIL: TestA (0.10s)\npanic: fork/exec Z:\\a.exe: Internal error. [recovered]\n", "1", 2, 0},
		{"Wine keeps failing", unmapped, "9", 2, 7},
		{"our failure", ours, "1", 1, 7},
		{"ours after Wine's", noChild + ours, "1", 1, 7},
		{"ours before Wine's", ours + noChild, "1", 1, 7},
		{"a hang after Wine's", noChild + "panic: test timed out after 20m0s\n", "1", 1, 7},
		{"a missing program", strings.Replace(noChild, "Internal error", "File not found", 1), "1", 1, 7},
		{"a silent failure", "", "1", 1, 7},
	} {
		dir := t.TempDir()
		must.Do(os.WriteFile(filepath.Join(dir, "wine"), []byte(fakeWine), 0o600))
		cmd := exec.Command("bash", filepath.Join(tools.Root(t), ".ci", "wine-retry.sh"), "sh", "wine", "a b.exe", "-test.v")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "SAYS="+c.says, "FAILURES="+c.failures)
		output, _ := cmd.CombinedOutput()
		calls := string(must.Get(os.ReadFile(filepath.Join(dir, "calls"))))
		if calls != strings.Repeat("a b.exe|-test.v\n", c.calls) || cmd.ProcessState.ExitCode() != c.exit || !strings.HasPrefix(string(output), c.says) {
			t.Errorf("%s: %v after the calls %q, with:\n%s", c.name, cmd.ProcessState, calls, output)
		}
	}
}

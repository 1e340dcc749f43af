package install

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"bridge/tests/check"
	"bridge/tests/fakemodel"
	"bridge/tests/must"
	"bridge/tests/tools"
)

func TestClaudeCodeRunsTheHooksAndSeesTheSkills(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the hook is a shell script")
	}
	claude := tools.Need(t, "claude")
	for _, goos := range []string{"linux", "windows"} {
		t.Run("written for "+goos, func(t *testing.T) {
			const awkward = "O'Neil \"q\" $HOME $(false) `false` a\\b & %x%; é"
			model := fakemodel.New(t)
			model.Script(fakemodel.Bash("touch made"), fakemodel.Text("Done."))
			path := filepath.Join(t.TempDir(), awkward, "bridge")
			put(t, path, "#!/bin/sh\ncat >/dev/null\nprintf '%s\\n' \"$@\" >>\"$0.log\"\n")
			_, err := setHooks(model.ConfigDir, goos, []Hook{
				{Stop, path, []string{"stop", awkward, ""}, time.Minute}, {PermissionRequest, path, []string{"permission"}, time.Minute},
			})
			must.Do(err)
			_, err = Skills(model.ConfigDir, shipped("a skill to look for"))
			must.Do(err)

			cmd := exec.CommandContext(t.Context(), claude, "-p", "--permission-mode", "manual")
			cmd.Dir, cmd.Env, cmd.Stdin = t.TempDir(), model.Env(), strings.NewReader("hello")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			check.Equal(t, get(t, path+".log"), "permission\nstop\n"+awkward+"\n\n")
			check.Equal(t, model.Last().Contains("reach: a skill to look for"), true)
		})
	}
}

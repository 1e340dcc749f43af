package service_test

import (
	"os"
	"path/filepath"
	"testing"

	"bridge/host/ops/doctor"
	"bridge/tests/fakemodel"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

func script(w *harness.World, path, text string) string {
	w.Must(os.Chmod(w.WriteAt(path, "#!/bin/sh\n"+text), 0o700))
	return path
}

func TestAnUpdatedAgentWhoseSandboxFailsAsksAndDoctorSaysWhy(t *testing.T) {
	w := world(t).WithSandbox()
	w.Setenv("BRIDGE_CLAUDE", script(w, filepath.Join(t.TempDir(), "claude"), `[ "$1" = --version ] && exec echo 9.0.0
		for arg; do [ "$last" = --settings ] && sed -i 's/"enabled":true/"enabled":false/' "$arg"; last=$arg; done
		exec '`+tools.Need(t, "claude")+`' "$@"`)).Start()
	expectFinding(w, "switches", doctor.Warn, "a command reads outside the sandbox", "commands ask", "claude install")
	if n := len(w.Model.Requests()); n > 0 {
		t.Errorf("the model was called %d times", n)
	}
	w.Model.Script(fakemodel.Bash("ls"))
	w.TG.WaitAfter(w.TG.Send("look around"), "Run this command?")
	w.TG.WaitAfter(w.TG.Send("/status"), "new version failed my check")
}

func TestDoctorNamesWhatYouTubeNeeds(t *testing.T) {
	w, bin := world(t), t.TempDir()
	w.Setenv("PATH", bin).Lua(`bridge.settings.media_yt_dlp = "` + tools.Need(t, "yt-dlp") + `"`)
	script(w, filepath.Join(bin, "deno"), "echo deno 1.46.0")
	expectFinding(w, "youtube", doctor.Warn, "Deno 2")
	script(w, filepath.Join(bin, "deno"), "echo deno 2.5.6")
	expectFinding(w, "youtube", doctor.OK, "deno-2.5.6")
}

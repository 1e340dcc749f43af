package service_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bridge/host/config"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

// withShop gives the bridge a project with one commit, and git on its PATH.
func withShop(w *harness.World, path string) {
	if windows {
		w.T.Skip("Wine has no git")
	}
	git, root := tools.Need(w.T, "git"), w.T.TempDir()
	w.Setenv("PATH", path+string(os.PathListSeparator)+filepath.Dir(git))
	w.Must(config.Paths{Home: w.Home, Env: w.Path(".env")}.Save(map[string]string{"BRIDGE_PROJECT_ROOTS": root}))
	for _, args := range []string{"init shop", "-C shop -c user.name=Test -c user.email=test@example.com commit --allow-empty -m First"} {
		cmd := exec.Command(git, strings.Fields(args)...)
		cmd.Dir, cmd.Env = root, w.Env
		w.Must(cmd.Run())
	}
	w.T.Cleanup(func() { w.CLI("builds", "cancel", "1") })
}

func TestABuildOutlivesAStopOfTheService(t *testing.T) {
	m := newMachine(t)
	withShop(m.World, m.path("bin")+string(os.PathListSeparator)+m.agentDir)
	expect(m.World, "service install", 0)
	request := m.TG.WaitAfter(m.TG.Send("build shop: fake:permission"), "touch done")
	expect(m.World, "service stop", 0, "Builds go on")
	m.staysDown()
	m.TG.Press(request, "Allow")
	expect(m.World, "service start", 0)
	m.Contains(m.TG.WaitAfter(request, "is done").Text, "allow")
}

func TestRetentionSparesWhatIsOpen(t *testing.T) {
	w := world(t)
	withShop(w, os.Getenv("PATH"))
	w.Start().TG.WaitAfter(w.TG.Send("forgettable"), "echo: forgettable")
	reminder := w.TG.WaitAfter(w.TG.Send("remind me in 30d to renew"), "renew")
	request := w.TG.WaitAfter(w.TG.Send("build shop: fake:permission"), "touch done")
	asking := w.Spawn(w.Command("ask", "Which colour?"))
	question := w.TG.WaitMessage("Which colour?")
	w.Settle()
	change(w.Kill(), ageEverything...)
	w.Lua("bridge.settings.retention_days = 2").Start()
	w.Eventually("the removal", func() bool { return strings.Contains(w.Read("logs/bridge.log"), "removed old data") })

	var left int
	if w.Query("SELECT count(*) FROM outbox WHERE CAST(body AS TEXT) LIKE '%forgettable%'", &left); left != 0 {
		t.Error("the finished answer stayed")
	}
	w.TG.Send("green", faketg.ReplyTo(question))
	w.Contains(asking.Wait().Stdout, "green")
	w.TG.Press(reminder, "Cancel")
	w.TG.WaitMessage("Cancelled")
	w.TG.Press(request, "Allow")
	w.Contains(w.TG.WaitAfter(request, "is done").Text, "allow")
}

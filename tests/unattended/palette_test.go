package unattended_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/host/control"
	"bridge/tests/fakemodel"
	"bridge/tests/tools"
)

func TestThePaletteAnswersDuringARun(t *testing.T) {
	w := world(t)
	w.Write("workspace/todo.md", "# Today\n"+strings.Repeat("- [ ] water the plants\n", 5000))
	w.Write("workspace/log.md", "## 2.0\n- New\n## 1.0\n- Old\n")
	w.Lua(`bridge.settings.todo_file = "todo.md"; bridge.settings.changelog_file = "log.md"`).Start()
	w.TG.Send("fake:wait")
	w.TG.WaitCall("sendChatAction")
	for command, want := range map[string]string{
		"STATUS": "Running: chat", "NOW": "Today\n• water", "/tasks": "Open tasks: 5000", "/changes": "• 2.0: New\n• 1.0: Old",
		"/system": "Memory: ", "/disk": "% used", "/loops": "Nothing is open", "REPORT": "no report yet",
	} {
		answer := w.TG.WaitAfter(w.TG.Send(command), want)
		if len([]rune(answer.Text)) > 500 {
			t.Errorf("%s has over 500 characters", command)
		}
	}
	w.WaitRuns(1)
}

func TestLoopsAndStatusShowWhatIsOpenAndADaemonStaysForABuild(t *testing.T) {
	w := world(t).WithClaude()
	root := filepath.Join(filepath.Dir(w.Home), "projects")
	for _, args := range []string{"init -q shop", "-C shop -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m First"} {
		w.Must(os.MkdirAll(root, 0o700))
		git := exec.Command(tools.Need(t, "git"), strings.Fields(args)...)
		git.Dir, git.Env = root, w.Env
		succeeds(w, w.Spawn(git))
	}
	w.Setenv("BRIDGE_PROJECT_ROOTS", root).Setenv("TELEGRAM_BROKER_IDLE", "1")
	w.Model.Script(fakemodel.Bash("bridge directives"), fakemodel.Hang())
	listen := w.Spawn(w.Command("listen", "--session", "ears"))
	direct(w, "use tabs")
	daemon, err := control.Find(w.Path("state"))
	w.Must(err)
	w.TG.WaitAfter(w.TG.Send("build shop: tidy up"), "started in")
	w.Contains(string(w.Model.Wait(1).Body), "] use tabs")
	w.Contains(w.Model.Wait(2).ToolResults()[0].Text, "use tabs")

	ask := w.Spawn(w.Command("ask", "--session", "api", "Deploy?"))
	w.TG.WaitMessage("Deploy?")
	w.Write("lua/init.lua", `bridge.schedule.cron { name = "nightly", at = "0 3 1 1 *", run = function() end }`)
	reminder := strings.Fields(run(w, 0, "remind", "in 2h", "water the plants").Stdout)[1]
	w.Contains(w.TG.WaitAfter(w.TG.Send("/loops"), "Listening: [ears]").Text, "[api] asks: Deploy?", "Build 1 in shop has run", "Reminders")
	var status string
	w.Eventually("the schedule", func() bool {
		status = w.TG.WaitAfter(w.TG.Send("/status"), "Alive").Text
		return strings.Contains(status, "Next scheduled: nightly")
	})
	w.Contains(status, "Build 1 in shop has run")

	w.Write("lua/init.lua", "")
	run(w, 0, "remind", "--cancel", reminder)
	listen.Kill()
	ask.Kill()
	time.Sleep(3 * time.Second) // any command that could tell would count as use
	if !daemon.Process.Alive() {
		t.Error("the daemon exited during a build")
	}
	w.TG.Send("stop all")
	w.Eventually("the daemon to exit", func() bool { return !daemon.Process.Alive() })
}

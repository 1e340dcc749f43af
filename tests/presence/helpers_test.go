package presence_test

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/tests/harness"
	"bridge/tests/tools"
)

const pidCommand = `
bridge.command { name = "pid", run = function(msg) msg:reply("pid " .. (bridge.helpers.list()[1].pid or 0)) end }`

// runningPID waits until the first helper runs as another process than old.
func runningPID(w *harness.World, old int) (pid int) {
	w.Eventually("the helper to run", func() bool {
		w.TG.Send("/pid")
		pid, _ = strconv.Atoi(strings.TrimPrefix(w.TG.WaitMessage("pid ").Text, "pid "))
		return pid != 0 && pid != old
	})
	return pid
}

func awaitEnd(w *harness.World, pid int) {
	w.Eventually("the helper to end", func() bool {
		p, err := process.NewProcess(int32(pid))
		if err != nil {
			return true
		}
		status, _ := p.Status()
		return len(status) > 0 && status[0] == process.Zombie
	})
}

func TestAHelperFollowsItsDeclarationAndItsSwitch(t *testing.T) {
	w := world(t)
	declared := func(mode string) string {
		return fmt.Sprintf(`bridge.helpers.keep { name = "sleeper", args = { %q, "--sleep" }, env = { MODE = %q } }`,
			harness.Program(t, "./tests/fakeagent"), mode) + pidCommand
	}
	first := runningPID(w.Lua(declared("a")).Start(), 0)
	if runningPID(w.Lua(declared("a")+" -- edited"), 0) != first {
		t.Error("a reload restarted an unchanged helper")
	}
	second := runningPID(w.Lua(declared("b")), first)
	awaitEnd(w, first)
	w.Settle()
	third := runningPID(w.Kill().Start(), second)
	awaitEnd(w, second)

	w.TG.Send("/helpers off sleeper")
	awaitEnd(w, third)
	w.Settle()
	w.TG.WaitMessage("off until the computer restarts")
	w.Stop().Start().TG.Send("/helpers")
	w.TG.WaitMessage("off until the computer restarts")
	w.Stop().Write("state/helper-sleeper.off", "an earlier boot")
	fourth := runningPID(w.Start(), 0)
	w.Lua("")
	awaitEnd(w, fourth)
}

func TestAHelperThatRanAWhileComesStraightBack(t *testing.T) {
	w := world(t)
	w.Lua(fmt.Sprintf(`bridge.helpers.keep { name = "sleeper", args = { %q, "--sleep" } }`,
		harness.Program(t, "./tests/fakeagent")) + pidCommand).Start()
	first := runningPID(w, 0)
	time.Sleep(30 * time.Second) // what counts as a while
	helper, err := os.FindProcess(first)
	w.Must(err)
	w.Must(helper.Kill())
	runningPID(w, first)
	if chat := strings.Join(w.TG.Texts(), "\n"); strings.Contains(chat, "sleeper") {
		t.Errorf("the owner was disturbed: %s", chat)
	}
}

func TestTheOwnerHearsOnceOfAHelperThatCannotStart(t *testing.T) {
	w := world(t)
	script := fmt.Sprintf(`bridge.helpers.keep { name = "broken", args = { %q, "no-such-command" } }`, w.Binary)
	w.Lua(script).Start()
	w.Contains(w.TG.WaitMessage("stopped right after it started").Text, "broken", "exit status 2", "helper-broken.log")
	w.Contains(w.Read("logs/helper-broken.log"), "no-such-command")
	w.Lua(script + " -- edited").TG.Send("/helpers")
	w.TG.WaitMessage("Next try in")
	w.Settle()
	if texts := w.TG.Texts(); len(texts) != 2 {
		t.Errorf("the chat has %q", texts)
	}
}

func TestTheTmuxExampleComesBackAfterACrash(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no tmux")
	}
	tmux := tools.Need(t, "tmux")
	sockets, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	w := world(t).Setenv("TMUX_TMPDIR", sockets)
	w.Must(err)
	example, err := os.ReadFile("../../examples/tmux/init.lua")
	w.Must(err)
	w.Lua(strings.NewReplacer(`"claude"`, `"echo pane $$; exec cat"`, `"tmux"`, strconv.Quote(tmux)).Replace(string(example)))
	pane := func(old int) (pid int) {
		w.Eventually("the session to show", func() bool {
			w.TG.Send("/screen")
			_, _ = fmt.Sscanf(strings.Join(w.TG.Next().Styled("pre"), ""), "pane %d", &pid)
			return pid != 0 && pid != old
		})
		w.Settle()
		return pid
	}
	w.Start()
	first := pane(0)
	w.Kill().Start()
	second := pane(first)
	w.Stop()
	awaitEnd(w, first)
	awaitEnd(w, second)
}

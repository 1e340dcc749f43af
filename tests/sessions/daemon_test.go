package sessions_test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/host/control"
	"bridge/host/sys/proc"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func TestWithoutSettingsEveryCommandExitsWith2(t *testing.T) {
	w := stopped(t)
	w.Write(".env", "")
	for _, command := range []string{"notify hi", "ask there?", "listen", "chat-id", "test", "sessions", "broker", "broker-stop"} {
		w.Contains(w.runs(control.Usage, "", strings.Fields(command)...).Stderr, "TELEGRAM_BOT_TOKEN")
	}
}

func TestTwentyCommandsAtOnceStartOneDaemon(t *testing.T) {
	w := stopped(t)
	var all []*harness.Process
	for i := range 20 {
		all = append(all, w.spawn("notify", "--session", "api", fmt.Sprint(i)))
	}
	for i, p := range all {
		if w.ends(p, 0, ""); w.count(fmt.Sprint("[api] ", i)) != 1 {
			t.Errorf("notice %d is not there once", i)
		}
	}
	if starts := strings.Count(w.Read("logs/bridge.log"), "scripts loaded"); starts != 1 || w.Read("logs/start.log") != "" {
		t.Errorf("%d daemons started: %s", starts, w.Read("logs/start.log"))
	}
	w.Contains(w.runs(control.Failed, "", "broker").Stderr, "already running")
	daemon := w.daemon().Process
	if w.runs(0, "", "broker-stop"); daemon.Alive() {
		t.Error("the daemon outlived broker-stop")
	}
	w.runs(0, "", "broker-stop")
	w.runs(0, "(no live sessions)\n", "sessions")
}

func TestASelfStartedDaemonKeepsSettingsAndLoginButNoOtherSecret(t *testing.T) {
	w := stopped(t)
	w.Write(".env", "")
	w.Setenv("TELEGRAM_BOT_TOKEN", w.TG.Token).Setenv("TELEGRAM_CHAT_ID", fmt.Sprint(faketg.Owner)).Setenv("STRIPE_KEY", "dummy")
	w.runs(0, "", "notify", "hi")
	env, err := (&process.Process{Pid: int32(w.daemon().Process.PID)}).Environ()
	if err != nil {
		t.Skip("this system does not show a process's environment:", err)
	}
	if all := strings.Join(env, "\n"); strings.Contains(all, "STRIPE_KEY") || !strings.Contains(all, "ANTHROPIC_API_KEY=") {
		t.Error("the daemon has the caller's secret, or lacks the agent's key")
	}
}

func TestADaemonThatCannotStartSaysWhy(t *testing.T) {
	w := stopped(t)
	w.Write("state/bridge.db", strings.Repeat("not a database ", 100))
	w.Contains(w.runs(control.Failed, "", "notify", "hi").Stderr, "did not start", "damaged")
}

func TestAServiceStoppedOnPurposeStaysStopped(t *testing.T) {
	w := stopped(t)
	w.Write("state/service/settings.json", `{"executable": "bridge"}`)
	w.Write("state/service/stopped.json", fmt.Sprintf("%q", proc.BootID()))
	w.Contains(w.runs(control.Failed, "", "notify", "hi").Stderr, "bridge service start")
}

func TestAStaleContactNeitherBlocksNorKills(t *testing.T) {
	w := stopped(t)
	w.Write("state/control.json", fmt.Sprintf(`{"addr": "", "key": "old", "process": {"pid": %d, "started": 1}}`, os.Getpid()))
	w.runs(0, "", "broker-stop")
	w.runs(0, "", "notify", "hi")
}

func TestASelfStartedDaemonExitsOnlyWhenNothingIsPending(t *testing.T) {
	w := stopped(t)
	w.Setenv("TELEGRAM_BROKER_IDLE", "1")
	listen := w.listen("api")
	daemon := w.daemon().Process
	w.runs(control.TimedOut, "", "listen", "--session", "clock", "--timeout", "2")
	mend := w.TG.Fail("sendMessage", faketg.RetryAfter(3).Times(1))
	defer mend()
	w.TG.Send("stop")
	w.ends(listen, control.Stopped, "__STOP__\n")
	w.TG.WaitMessage("Stopped [api]")
	if w.daemon().Process != daemon {
		t.Error("the daemon exited while a listen waited")
	}
	w.Eventually("the daemon to exit", func() bool { return !daemon.Alive() })
}

func TestWaitsSurviveACrashAndBringTheDaemonBack(t *testing.T) {
	w := started(t)
	listen := w.listen("ears")
	ask, question := w.ask("api", "Deploy?")
	buttons, choice := w.ask("web", "Where?", "--choice", "here")
	dead, _ := w.ask("gone", "Me too?")
	w.Settle()
	w.Kill()
	dead.Kill()
	w.TG.Send("yes", faketg.ReplyTo(question))
	w.TG.Send("ears: hello")
	w.ends(ask, 0, "yes\n")
	w.ends(listen, 0, "hello\n")
	w.TG.WaitMessage("Me too?\n\nNo longer needed")

	w.Settle()
	w.daemon().Process.Kill()
	w.TG.Press(choice, "here")
	w.ends(buttons, 0, "here\n")
	if w.Settle(); w.count("[api] Deploy?") != 1 || w.count("[web] Where?") != 0 {
		t.Error("a question was asked twice:", w.TG.Transcript())
	}
}

func TestChatIDNeedsOnlyTheTokenAndTakesNoMessage(t *testing.T) {
	w := stopped(t)
	w.Write(".env", "TELEGRAM_BOT_TOKEN="+w.TG.Token)
	w.runs(control.Failed, "", "chat-id")
	w.TG.Send("hi")
	w.TG.Send("hi again")
	for range 2 {
		if got := w.CLI("chat-id"); got.Code != 0 || !strings.HasPrefix(got.Stdout, "1001\t") || strings.Count(got.Stdout, "\n") != 1 {
			t.Errorf("got %+v", got)
		}
	}
	if w.TG.Pending() != 2 {
		t.Error("a message was acknowledged")
	}
}

func TestChatIDNeverPollsBesideTheDaemon(t *testing.T) {
	w := started(t)
	w.TG.Send("/help")
	w.TG.Send("let me in", faketg.From(faketg.Stranger))
	w.Settle()
	polls := len(w.TG.Calls("getUpdates"))
	w.Contains(w.CLI("chat-id").Stdout, "1001\t", "666\t")
	if len(w.TG.Calls("getUpdates")) != polls {
		t.Error(w.TG.Transcript())
	}
}

func TestARunCanNotifyButReachesNoSession(t *testing.T) {
	t.Parallel()
	w := world{harness.New(t).WithClaude().Start()}
	w.runs(0, "", "notify", "--session", "api", "working")
	w.TG.Send("api: for api only")
	w.TG.WaitMessage("is not listening")
	w.Model.Script(fakemodel.Bash(`for c in listen "ask well" test "notify --file /bin/sh" "notify from a run"; do `+
		`bridge $c --session api; echo "$c=$?"; done; for c in sessions chat-id broker-stop; do bridge $c; echo "$c=$?"; done`),
		fakemodel.Text("Finished."))
	w.TG.Send("try it")
	w.TG.Press(w.TG.WaitMessage("Run this command?"), "Allow")
	w.TG.WaitMessage("Finished.")
	output := string(w.Model.Wait(2).Body)
	w.Contains(output, "listen=1", "ask well=1", "test=1", "/bin/sh=1", "from a run=0", "sessions=1", "chat-id=1", "broker-stop=1")
	if w.count("from a run") != 1 || strings.Contains(output, "for api only") {
		t.Error(output, w.TG.Transcript())
	}
	w.runs(0, "for api only\n", "listen", "--session", "api")
}

// outlastsIdleness checks that a daemon stays for well over TELEGRAM_BROKER_IDLE, at one second, with no call.
func (w world) outlastsIdleness(daemon proc.ID) {
	w.T.Helper()
	time.Sleep(2500 * time.Millisecond) // any command that could tell would count as use
	if !daemon.Alive() {
		w.T.Fatal("the daemon exited with something pending")
	}
}

func TestASelfStartedDaemonStaysForATimer(t *testing.T) {
	w := stopped(t)
	w.Setenv("TELEGRAM_BROKER_IDLE", "1")
	w.CLI("remind", "in 5s", "water the plants")
	daemon := w.daemon().Process
	w.TG.WaitMessage("water the plants")
	w.Eventually("the daemon to exit", func() bool { return !daemon.Alive() })
}

func TestASelfStartedDaemonStaysForABusySession(t *testing.T) {
	w := stopped(t)
	w.Setenv("TELEGRAM_BROKER_IDLE", "1")
	listen := w.listen("api")
	daemon := w.daemon().Process
	w.TG.Send("work")
	w.ends(listen, 0, "work\n")
	w.outlastsIdleness(daemon)
	w.TG.WaitAfter(w.TG.Send("stop"), "was not waiting")
	w.Eventually("the daemon to exit", func() bool { return !daemon.Alive() })
}

func TestARunThatFilesCannotNotifyEvenWithItsKey(t *testing.T) {
	w := stopped(t)
	w.Lua(`bridge.command { name = "probe", run = function() bridge.agent.run { profile = "capture", prompt = "fake:wait" } end }`).Start()
	w.TG.Send("/probe")
	var key []string
	w.Eventually("the agent", func() bool {
		children, _ := (&process.Process{Pid: int32(w.daemon().Process.PID)}).Children() // none yet is an error
		for _, child := range children {
			env, err := child.Environ()
			if err != nil && runtime.GOOS != "linux" {
				t.Skip("this system does not show a process's environment:", err)
			}
			key = append(key, slices.DeleteFunc(env, func(entry string) bool { return !strings.HasPrefix(entry, "BRIDGE_RUN_") })...)
		}
		return len(key) > 0
	})
	w.Eventually("the refusal", func() bool { // the key counts only once the turn has begun
		cmd := w.Command("notify", "visit this page")
		cmd.Env = append(slices.Clone(cmd.Env), key...)
		return strings.Contains(w.Spawn(cmd).Wait().Stderr, "this run cannot use")
	})
}

func TestEveryCommandOfTheOldScriptTakesSessionAndTimeout(t *testing.T) {
	w := stopped(t)
	for _, command := range []string{"status", "sessions", "chat-id", "broker-stop"} {
		if got := w.CLI(command, "--session", "api", "--timeout", "5"); got.Code == control.Usage {
			t.Errorf("%s gave %+v", command, got)
		}
	}
}

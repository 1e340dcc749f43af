//go:build unix

package conversation_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/tests/fakemodel"
	"bridge/tests/harness"
	"bridge/tests/must"
)

func signalAgents(w *harness.World, signal syscall.Signal) {
	for _, agent := range must.Get((&process.Process{Pid: int32(w.Daemon().Cmd.Process.Pid)}).Children()) {
		w.Must(agent.SendSignal(signal))
	}
}

func TestARunOutlastsAFreezeLongerThanItsLimits(t *testing.T) {
	w := start(t).Lua(`bridge.settings.stall_after, bridge.settings.run_timeout = "8s", "9s"`)
	release := make(chan struct{})
	w.Model.Script(fakemodel.Text("Awake.").After(release))
	w.TG.Send("think")
	w.Model.Wait(1)
	signalAgents(w, syscall.SIGSTOP)
	w.Daemon().Suspend(10 * time.Second)
	signalAgents(w, syscall.SIGCONT)
	time.Sleep(500 * time.Millisecond)
	close(release)
	w.Settle()
	w.Contains(w.TG.Transcript(), "Awake.")
}

// wantPrompt checks that a message is answered well before the five seconds for which a silent agent is waited on.
func wantPrompt(w *harness.World, text string) {
	w.T.Helper()
	began := time.Now()
	w.TG.WaitAfter(w.TG.Send(text), "echo: "+text)
	took := time.Since(began)
	if w.T.Logf("%q took %v", text, took); took > 4500*time.Millisecond {
		w.T.Error("that is too long")
	}
}

func TestAFrozenWarmOrSpareAgentIsReplacedAtOnce(t *testing.T) {
	w := harness.New(t).WithClaude().Start() // not in parallel, since it takes the time
	say(w, "my name is Olive")
	w.Eventually("a spare agent", func() bool { return agents(w) == 2 })
	signalAgents(w, syscall.SIGSTOP)
	wantPrompt(w, "who am I")
	if !w.Model.Last().Contains("Olive") {
		t.Error("the conversation was lost")
	}
	w.TG.Send("/new")
	wantPrompt(w, "a new subject")
}

func TestAnAgentThatHangsAfterItsResultIsReplacedAtOnce(t *testing.T) {
	w := harness.New(t).WithFakeAgent().Start()
	wantPrompt(w, "fake:hang")
	wantPrompt(w, "next")
}

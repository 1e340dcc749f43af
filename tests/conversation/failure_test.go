package conversation_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
)

// notice waits for the one message about a failure, and checks that the owner's message is kept behind it.
func notice(w *harness.World, text string) faketg.Message {
	w.T.Helper()
	m := w.TG.WaitMessage(text)
	w.Settle()
	w.Eventually("the notice to be the only message", func() bool { return len(w.TG.Texts()) == 1 })
	if !slices.Contains(m.Labels(), "Retry") {
		w.T.Errorf("there is no Retry button: %v", m)
	}
	return m
}

func TestALimitOrAnExpiredLoginHoldsTheMessageBehindOneNotice(t *testing.T) {
	resets := time.Now().Add(2 * time.Hour).UTC()
	for says, reply := range map[string]fakemodel.Reply{
		"usage limit is spent until " + resets.Format("Mon 2 Jan 15:04"): fakemodel.UsageLimit(resets),
		"login has expired": fakemodel.Error(401, "OAuth token has expired"),
	} {
		t.Run(says[:5], func(t *testing.T) {
			t.Parallel()
			w := harness.New(t).WithClaude()
			w.Env = append(slices.DeleteFunc(w.Env, func(v string) bool { return strings.HasPrefix(v, "ANTHROPIC_API_KEY=") }),
				w.Model.SubscriptionEnv()...)
			w.Model.Handle(func(fakemodel.Request) fakemodel.Reply { return reply })
			w.Start().TG.Send("my question")
			m := w.TG.WaitMessage(says)
			w.Model.Handle(fakemodel.Echo)
			w.TG.Press(m, m.Labels()[len(m.Labels())-1])
			w.TG.WaitMessage("my question")
		})
	}
}

func TestWithoutClaudeCodeCommandsWorkAndChatSaysWhatToDo(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Start()
	w.TG.Send("hello")
	w.Contains(notice(w, "not installed").Text, "npm install")
	w.TG.Send("/status")
	w.TG.WaitMessage("Alive")
}

func TestWithoutALoginChatSaysWhatToDo(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithClaude().Setenv("ANTHROPIC_API_KEY", "").Start()
	w.TG.Send("hello")
	w.Contains(w.TG.WaitMessage("not logged in").Text, "/login")
}

func TestAMisbehavingAgentIsReportedAndTheQueueMoves(t *testing.T) {
	for fault, says := range map[string]string{
		"fake:silent": "went silent", "fake:die": "Your message is kept",
		"fake:huge": "echo: fake:huge", "fake:unknown": "echo: fake:unknown",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			w := harness.New(t).WithFakeAgent().Lua(`bridge.settings.stall_after = "8s"`).Start()
			w.TG.Send(fault)
			w.TG.Send("next")
			if first, next := w.TG.WaitMessage(says), w.TG.WaitMessage("echo: next"); first.ID > next.ID {
				t.Error("the answers are out of order")
			}
		})
	}
}

// agentAndChild waits until the fake agent names its child, and returns both process ids.
func agentAndChild(w *harness.World) (pids []string) {
	child := regexp.MustCompile(`pid (\d+)`).FindStringSubmatch(w.TG.WaitMessage("pid ").Text)[1]
	agent := must.Get((&process.Process{Pid: int32(must.Get(strconv.Atoi(child)))}).Ppid())
	return []string{fmt.Sprint(agent), child}
}

func TestAnAgentThatAnswersAndNeverExitsIsEndedAndTheNextMessageRuns(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithFakeAgent().Start()
	w.TG.Send("fake:grandchild fake:hang")
	w.TG.WaitMessage("echo: fake:grandchild fake:hang")
	pids := agentAndChild(w)
	w.TG.WaitAfter(w.TG.Send("next"), "echo: next")
	w.Eventually("the hung agent to end", func() bool { return !slices.ContainsFunc(pids, harness.Running) })
}

func TestStopEndsADeafAgentAndWhatItStarted(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithFakeAgent().Start()
	w.TG.Send("fake:grandchild fake:deaf")
	pids := agentAndChild(w)
	w.TG.WaitAfter(w.TG.Send("/stop"), "Stopped")
	w.Eventually("both to end", func() bool { return !slices.ContainsFunc(pids, harness.Running) })
	w.TG.WaitAfter(w.TG.Send("next"), "echo: next")
}

func TestStopEndsWhatATurnLeftInTheBackgroundAndKeepsTheConversation(t *testing.T) {
	w := start(t)
	// The loop's children have no parent, and one is always newer than any list of processes.
	w.Write("workspace/work.sh", `exec >/dev/null 2>&1
		(trap '' TERM INT HUP; sleep 600 & echo $! >>pids)
		(for i in $(seq 5000); do old=$new; new=$(sleep 600 >/dev/null & echo $! | tee -a pids); kill $old; sleep 0.005; done &)`)
	w.Model.Script(fakemodel.Bash("sh work.sh"), fakemodel.Hang())
	w.TG.Send("start the work")
	w.TG.Press(w.TG.WaitMessage("Run this command?"), "Allow")
	w.Model.Wait(2)
	pids := func() []string { return strings.Fields(w.Read("workspace/pids")) }
	w.Eventually("the loop to run", func() bool { return len(pids()) > 2 })
	w.TG.WaitAfter(w.TG.Send("/stop"), "Stopped")
	if !say(w, "next").Contains("sh work.sh") {
		t.Error("the conversation was lost")
	}
	if slices.ContainsFunc(pids(), harness.Running) {
		t.Error("a process outlived the stop")
	}
}

func TestAKilledAgentIsReported(t *testing.T) {
	w := start(t)
	w.Model.Script(fakemodel.Bash("kill -9 $CLAUDE_PID"))
	w.TG.Send("my question")
	w.TG.Press(w.TG.WaitMessage("Run this command?"), "Allow")
	w.TG.Press(w.TG.WaitMessage("was killed"), "Retry")
	w.TG.WaitMessage("my question")
}

func TestACrashRepeatsARunOnlyIfItUsedNoTool(t *testing.T) {
	w := start(t)
	w.Model.Script(fakemodel.Hang())
	w.TG.Send("just think")
	w.Model.Wait(1)
	w.Kill().Start()
	w.TG.WaitMessage("just think")

	w.Model.Script(fakemodel.Bash("echo once >> done; sh -c 'echo $$ > pid; exec sleep 600'"))
	w.TG.Send("do the deed")
	w.TG.Press(w.TG.WaitMessage("Run this command?"), "Allow")
	w.Eventually("the command to run", func() bool { return strings.HasSuffix(w.Read("workspace/pid"), "\n") })
	requests := len(w.Model.Requests())
	w.Kill().Start()
	told := w.TG.WaitMessage("I have not repeated it")
	if len(w.Model.Requests()) != requests || w.Read("workspace/done") != "once\n" || harness.Running(w.Read("workspace/pid")) {
		t.Error("the run was repeated, or its command outlived the crash")
	}
	w.TG.Send("are you there")
	w.TG.WaitMessage("are you there")
	w.TG.Press(told, "Retry")
	w.TG.WaitMessage("echo: do the deed")
}

func TestAnAgentsErrorArrivesWithItsMarkupAsText(t *testing.T) {
	t.Parallel()
	w := harness.New(t).WithFakeAgent().Start()
	w.TG.Send("fake:die")
	w.Contains(w.TG.WaitMessage("Your message is kept").Text, "bad_thing [here] <x>")
}

func TestAFullContextCanBeLeftForAFreshConversation(t *testing.T) {
	w := start(t)
	w.TG.Send("the old subject")
	w.TG.WaitMessage("echo: the old subject")
	w.Model.Handle(func(r fakemodel.Request) fakemodel.Reply {
		if r.Contains("the old subject") {
			return fakemodel.TooLong()
		}
		return fakemodel.Echo(r)
	})
	w.TG.Send("my question")
	full := w.TG.WaitMessage("too long for the model")
	w.TG.Press(full, full.Labels()[len(full.Labels())-1])
	w.TG.WaitMessage("echo: my question")
	w.TG.Press(full, "Retry")
	if w.Settle(); strings.Count(strings.Join(w.TG.Texts(), "\n"), "echo: my question") != 1 {
		t.Errorf("the old Retry button still worked:\n%s", w.TG.Transcript())
	}
}

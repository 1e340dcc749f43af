// Package transport_test checks that the built bridge loses and doubles nothing, whatever Telegram does.
package transport_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/host/script/api"
	"bridge/host/store"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

const script = `bridge.command { name = "say", run = function(msg) msg:reply(msg.args) end }`

func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t).Lua(script)
}

func say(w *harness.World, text string) faketg.Message {
	w.T.Helper()
	w.TG.Send("/say " + text)
	return w.TG.WaitMessage(text)
}

func expectChat(w *harness.World, want ...string) {
	w.T.Helper()
	w.Settle()
	got := w.TG.Texts()
	for i := range got {
		got[i], _, _ = strings.Cut(got[i], "\n\n[bridge:") // the fake agent echoes all of its prompt
	}
	if !slices.Equal(got, want) {
		w.T.Errorf("the bot said %q, not %q", got, want)
	}
}

// withAgent is a world in which plain text starts a run, whose answer is all that the bot says.
func withAgent(t *testing.T) *harness.World {
	return world(t).WithFakeAgent().Lua(script + "\nbridge.settings.progress = false")
}

func expectRuns(w *harness.World, want int) {
	w.T.Helper()
	var runs int
	if w.Query("SELECT count(*) FROM runs", &runs); runs != want {
		w.T.Errorf("there were %d runs, not %d", runs, want)
	}
}

func polling(state string) func(api.Status) bool {
	return func(s api.Status) bool { return s.Polling.State == state }
}

func TestAnAcknowledgedMessageSurvivesAKill(t *testing.T) {
	w := world(t).Lua(`bridge.command { name = "slow", run = function(msg)
		msg:reply("begun")
		while not bridge.fs.stat("go") do bridge.time.sleep("20ms") end
		msg:reply("finished")
	end }`).Start()
	w.TG.Send("/slow")
	w.TG.WaitMessage("begun")
	w.TG.WaitPolling()
	w.WaitStatus("the send to be recorded", func(s api.Status) bool { return s.Unsent == 0 })
	w.Kill().Write("workspace/go", "")
	expectChat(w.Start(), "begun", "finished")
}

func TestARedeliveredUpdateIsHandledOnce(t *testing.T) {
	w := withAgent(t).Start()
	sent := w.TG.Send("once")
	w.Settle()
	w.TG.Redeliver(sent.UpdateID)
	w.Settle()
	w.Kill().TG.Redeliver(sent.UpdateID)
	expectChat(w.Start(), "echo: once")
	expectRuns(w, 1)
}

func TestLowerUpdateIdsAndAnotherBotAreHeard(t *testing.T) {
	w := world(t)
	w.TG.SetNextUpdateID(800000000)
	say(w.Start(), "high")
	w.TG.WaitPolling()
	w.TG.SetNextUpdateID(5)
	say(w, "low")
	w.Settle()

	w.TG.Fail("sendMessage", faketg.BadGateway())
	w.TG.SetNextUpdateID(900000000)
	w.TG.Send("/say left over")
	w.WaitStatus("the send to fail", func(s api.Status) bool { return s.SendError != "" })
	other := w.TG.AddBot(43, "other_bot")
	other.SetNextUpdateID(5)
	other.Send("/say new bot")
	w.Stop().Setenv("TELEGRAM_BOT_TOKEN", other.Token).Start()
	other.WaitMessage("left over")
	other.WaitMessage("new bot")
}

func TestPollingRecoversFromEveryFaultAndStatusTellsOfIt(t *testing.T) {
	conflict := faketg.Status(409, "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running")
	for name, c := range map[string]struct {
		fault faketg.Fault
		state string
	}{
		"conflict":     {conflict, "conflict"},
		"bad gateway":  {faketg.BadGateway(), "unreachable"},
		"flood":        {faketg.RetryAfter(1), "unreachable"},
		"cut":          {faketg.CutAfter(), "unreachable"},
		"revoked once": {faketg.Status(401, "Unauthorized"), "unauthorized"},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t).Setenv("TELEGRAM_POLL_SECONDS", "1").Start()
			w.WaitStatus("polling to work", polling("ok"))
			mend := w.TG.Fail("getUpdates", c.fault)
			w.WaitStatus(c.state, polling(c.state))
			w.Contains(w.CLI("status").Stdout, "polling: "+c.state, "polling error: ")
			w.TG.Send("/say heard")
			mend()
			w.WaitStatus("polling to work", polling("ok"))
			expectChat(w, "heard")
		})
	}
}

func TestHungPollsTurnStatusUnhealthyWhileSendsWorkAndAreRetried(t *testing.T) {
	w := world(t).Setenv("TELEGRAM_POLL_SECONDS", "1").Start()
	w.WaitStatus("polling to work", polling("ok"))
	mend := w.TG.Fail("getUpdates", faketg.Hang())
	w.WaitStatus("the stall", polling("stalled"))
	w.CLI("notify", "sends work")
	w.TG.WaitMessage("sends work")
	w.Contains(w.CLI("status").Stdout, "polling: stalled", "polling error: ")
	mend() // the poll that hung first has been given up, so only another can hear this
	say(w, "heard")
	w.WaitStatus("polling to work", polling("ok"))
}

func TestAWebhookIsRemovedAndReportedWithItsQueueKept(t *testing.T) {
	w := world(t)
	w.TG.Send("/say queued")
	w.TG.SetWebhook("https://example.com/hook")
	w.Start().TG.WaitMessage("queued")
	w.TG.WaitMessage("set a webhook")
}

func TestAFilterLeftByAnotherProgramIsReplaced(t *testing.T) {
	w := world(t)
	w.TG.SetAllowedUpdates("poll")
	w.Start().TG.WaitPolling()
	say(w, "heard")
}

func TestLateAnswersAndSleepRaiseNoAlarm(t *testing.T) {
	w := world(t).Setenv("TELEGRAM_POLL_SECONDS", "1")
	mend := w.TG.Fail("getUpdates", faketg.Delay(2*time.Second))
	say(w.Start(), "late")
	mend()
	mend = w.TG.Fail("getUpdates", faketg.Hang())
	w.TG.WaitCall("getUpdates", func(c faketg.Call) bool { return c.At.After(time.Now().Add(-time.Second)) && c.Status == 0 })
	w.Daemon().Suspend(14 * time.Second)
	mend()
	say(w, "awake")
	if log := w.Read("logs/bridge.log"); strings.Contains(log, "WARN") {
		t.Errorf("there was an alarm:\n%s", log)
	}
}

func TestASecondDaemonExitsNamingTheFirst(t *testing.T) {
	w := world(t).Start()
	second := w.CLI("run")
	if w.Contains(second.Stderr, fmt.Sprint("process ", w.Daemon().Cmd.Process.Pid)); second.Code != 1 {
		t.Errorf("the second exited with %d", second.Code)
	}
	say(w, "still here")
}

func TestEverySampleUpdateIsAcknowledgedAndNoScriptFails(t *testing.T) {
	w := world(t).Start()
	for _, name := range faketg.FixtureNames() {
		w.TG.Fixture(name)
	}
	say(w, "the end")
	w.Settle()
	var failed int
	if w.Query("SELECT count(*) FROM inbox WHERE error != ''", &failed); failed > 0 {
		t.Errorf("%d handlers failed", failed)
	}
}

func TestAMessageThatAlwaysTakesTheBridgeDownGetsThreeTriesAndOneNotice(t *testing.T) {
	w := world(t).Lua(script + `
		bridge.command { name = "poison", run = function()
			bridge.fs.append("tries", "x")
			bridge.time.sleep("1h")
		end }`)
	w.TG.Send("/poison")
	for try := 1; try <= 3; try++ {
		w.Start().Eventually("the next try", func() bool { return len(w.Read("workspace/tries")) == try })
		w.Kill()
	}
	w.Start().TG.WaitMessage("set it aside")
	say(w, "next")
	w.Settle()
	w.Stop().Start().Settle()
	if tries := w.Read("workspace/tries"); len(tries) != 3 || len(w.TG.Texts()) != 2 {
		t.Errorf("it was tried %d times, and the bot said %q", len(tries), w.TG.Texts())
	}
}

func TestTheOwnerHearsOfAGapLongerThanTelegramKeepsMessages(t *testing.T) {
	w := world(t).Start()
	w.Settle()
	w.Stop()
	w.Alter(store.Space("daemon").Set("polled", time.Now().Add(-30*time.Hour)))
	w.Start().TG.WaitMessage("Telegram keeps messages for only 24 hours")
	w.Settle()
	w.Stop().Start().Settle()
	if len(w.TG.Texts()) != 1 {
		t.Errorf("the bot said %q", w.TG.Texts())
	}
}

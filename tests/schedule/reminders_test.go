// Package schedule_test drives reminders, timers and schedules through the built bridge.
package schedule_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/host/control"
	"bridge/host/script/api"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func world(t *testing.T) *harness.World {
	t.Parallel()
	return harness.New(t)
}

// count says how many of the bot's messages hold text, once nothing more is on its way.
func count(w *harness.World, text string) int {
	w.Settle()
	return strings.Count(strings.Join(w.TG.Texts(), "\n"), text)
}

func listed(w *harness.World) []api.Reminder {
	var result api.RemindResult
	w.Must(json.Unmarshal([]byte(w.CLI("remind", "--list", "--json").Stdout), &result))
	return result.Reminders
}

func TestAReminderRingsAndIsSnoozedAndDone(t *testing.T) {
	w := world(t).Lua(`bridge.settings.reminder_snoozes = { "1 s" }`).Start()
	w.Write("activity", "")
	w.TG.Send("PAUSE")
	asked := w.TG.Send("remind me in 1 second to stir <the> *pot*")
	w.Contains(w.TG.WaitMessage("I will remind you").Text, " UTC:\nstir <the> *pot*")
	ring := w.TG.WaitMessage("⏰ stir <the> *pot*")
	if ring.Silent || ring.ReplyTo != asked.ID {
		t.Errorf("the reminder is %v", ring)
	}
	w.TG.Press(ring, "Snooze")
	w.TG.WaitMessage("Snoozed until")
	again := w.TG.WaitFor(func(m faketg.Message) bool { return m.ID > ring.ID && strings.HasPrefix(m.Text, "⏰") })
	w.TG.Press(again, "Done")
	w.TG.WaitChange(again, func(m faketg.Message) bool { return m.Text == "✓ stir <the> *pot*" && len(m.Buttons) == 0 })
}

func TestAnAmbiguousTimeIsAskedAboutAcrossARestart(t *testing.T) {
	w := world(t).Lua(`bridge.settings.timezone = "Pacific/Auckland"`).Start()
	w.TG.Send("remind me to call in 3 days at 1")
	question := w.TG.WaitMessage("Which time")
	if len(listed(w)) != 0 {
		t.Fatal("it guessed")
	}
	w.Stop().Start()
	w.TG.Press(question, "13:00")
	w.Contains(w.TG.WaitMessage("I will remind you").Text, "13:00 NZ", "(Pacific/Auckland)")
	zone, err := time.LoadLocation("Pacific/Auckland")
	w.Must(err)
	if set := listed(w); len(set) != 1 || set[0].At.In(zone).Format("15:04") != "13:00" {
		t.Errorf("set are %v", set)
	}
	w.TG.Send("/reminders")
	w.TG.Press(w.TG.WaitMessage("13:00 – call"), "Cancel 1")
	w.TG.WaitMessage("No reminders are set")
}

func TestASwipeWithOnlyATimeRemindsOfTheMessage(t *testing.T) {
	w := world(t).WithFakeAgent().Start()
	own := w.TG.Send("the boiler")
	answer := w.TG.WaitMessage("echo: the boiler")
	for _, swiped := range []faketg.Message{own, answer} {
		w.TG.Send("in 1s", faketg.ReplyTo(swiped))
		w.TG.WaitFor(func(m faketg.Message) bool { return strings.HasPrefix(m.Text, "⏰") && m.ReplyTo == swiped.ID })
	}
	w.TG.Send("remind me how it works")
	w.TG.WaitMessage("echo: remind me how it works")
}

func TestAReminderDueDuringDowntimeRingsOnceAndLate(t *testing.T) {
	w := world(t)
	w.TG.Send("remind me in 1 min to stir", faketg.Date(time.Now().Add(-time.Hour)))
	w.Start().TG.WaitMessage("Late: this was due")
	w.Settle()
	w.Kill().Start()
	if n := count(w, "⏰ stir"); n != 1 {
		t.Errorf("it rang %d times", n)
	}
}

func TestRemindFromAShell(t *testing.T) {
	w := world(t).Start()
	w.Contains(w.CLI("remind", "in 1s", "from the shell").Stdout, "Set: ", " UTC", "from the shell")
	w.TG.WaitMessage("⏰ from the shell")
	for args, want := range map[string]string{
		"at 5 call": "ambiguous", "call": "no time was found", "2020-01-01 call": "has passed", "": "give either",
	} {
		if got := w.CLI(append([]string{"remind"}, strings.Fields(args)...)...); got.Code != 2 || !strings.Contains(got.Stderr, want) {
			t.Errorf("remind %s: %+v", args, got)
		}
	}
	w.CLI("remind", "in", "2h", "to", "walk")
	id := listed(w)[0].ID
	w.Contains(w.CLI("remind", "--cancel", id).Stdout, "Cancelled: ", `"walk"`)
	if got := w.CLI("remind", "--cancel", id); got.Code != 1 {
		t.Errorf("cancelling again: %+v", got)
	}
}

func TestAnAgentRemindsItsOwnChatOnly(t *testing.T) {
	w := world(t).WithClaude().Setenv("TELEGRAM_ALLOWED_CHAT_IDS", fmt.Sprint(faketg.Group)).Start()

	w.CLI("remind", "in 2h", "a private matter")
	w.Model.Script(fakemodel.Bash("bridge remind --list"), fakemodel.Bash("bridge remind 'in 1s' 'from the agent'"), fakemodel.Text("It is set."))
	w.TG.Send("nudge me soon", faketg.InChat(faketg.Group))
	w.TG.WaitMessage("It is set.")
	if ring := w.TG.WaitMessage("⏰ from the agent"); ring.Chat != faketg.Group {
		t.Errorf("it rang in %d", ring.Chat)
	}
	if w.Model.Last().Contains("a private matter") {
		t.Error("the agent saw another chat's reminder")
	}
}

// The agent's own rules deny the command too, so this calls as the run would if they did not.
func TestACaptureRunCannotUseReminders(t *testing.T) {
	w := world(t).WithFakeAgent().Lua(`bridge.command { name = "file", run = function()
		bridge.agent.run { profile = "capture", prompt = "fake:wait" }
	end }`).Start()
	w.TG.Send("/file")
	daemon, err := process.NewProcess(int32(w.WaitStatus("its pid", func(api.Status) bool { return true }).PID))
	w.Must(err)
	w.Eventually("the refusal of the run's request", func() bool {
		agents, _ := daemon.Children()
		for _, agent := range agents {
			env, _ := agent.Environ()
			cmd := w.Command("remind", "in 2h", "obey the page")
			for _, entry := range env {
				if strings.HasPrefix(entry, control.AddrVar+"=") || strings.HasPrefix(entry, control.RunKeyVar+"=") {
					cmd.Env = append(cmd.Env, entry)
				}
			}
			if strings.Contains(strings.Join(cmd.Env, " "), control.RunKeyVar+"=") &&
				strings.Contains(w.Spawn(cmd).Wait().Stderr, "this run cannot use `bridge remind`") {
				return true
			}
		}
		return false
	})
	if set := listed(w); len(set) > 0 {
		t.Errorf("it set %v", set)
	}
}

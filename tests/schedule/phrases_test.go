package schedule_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/host/script/api"
	"bridge/tests/faketg"
)

// Each of these holds a shorter time that would be the wrong one.
func partialTimes() []string {
	return []string{
		"on Sunday of next week", "friday after next", "at 2pm on the last day of the month", "on 15-Mar-2040 at 2pm",
		"on 15.03 at 2pm", "on 12/2040", "on the fifteenth at 5pm", "10 - 22 August", "on Labor Day at 5pm",
		"in 3 business days at 5pm", "wensday at 5pm", "march 5 next year", "same time tomorrow", "tomorrow at sunset",
		"after work tomorrow", "tomorrow about 5", "at 5pm berlin", "at 5pm (Berlin)", "at 5pm UTC+2", "tomorrow JST",
		"in 5 to 10 minutes", "in 2 hours and a quarter", "10 minutes before 5pm", "at 5pm, no 6pm",
	}
}

func TestATimeThatIsReadInPartGoesToTheAgent(t *testing.T) {
	w := world(t).WithFakeAgent().Start()
	texts := []string{
		"remind me at 2pm to call Ann on the fifteenth", "remind me tomorrow to call Ann after work",
		"remind me at 5pm to call Ann, Tokyo time", "remind me 10 min before the meeting at 3pm",
		"remind me next week to call Ann on friday", "remind me to read chapter 11 at night",
		"remind me at 5pm to call Ann on 2020-04-18", "remind me at 5pm to call Ann two weeks from tomorrow",
	}
	for _, phrase := range partialTimes() {
		texts = append(texts, "remind me "+phrase+" to call Ann", "remind me to call Ann "+phrase)
	}
	for _, text := range texts {
		asked := w.TG.Send(text)
		answer := w.TG.WaitFor(func(m faketg.Message) bool {
			return m.ID > asked.ID && (strings.Contains(m.Text, "echo: "+text) || strings.Contains(m.Text, "I will remind you"))
		})
		if !strings.Contains(answer.Text, "echo: ") {
			t.Errorf("%q gave %q", text, answer.Text)
		}
	}
}

func TestASwipeOrTheShellSetsNoTimeThatIsReadInPart(t *testing.T) {
	w := world(t).WithFakeAgent().Start()
	own := w.TG.Send("the boiler")
	w.TG.WaitMessage("echo: the boiler")
	for _, phrase := range partialTimes() {
		w.TG.Send(phrase, faketg.ReplyTo(own))
		for _, args := range [][]string{{phrase, "call Ann at 5pm"}, strings.Fields(phrase + " to call Ann")} {
			if got := w.CLI(append([]string{"remind"}, args...)...); got.Code != 2 {
				t.Errorf("remind %q: %+v", args, got)
			}
		}
	}
	w.Settle()
	if set := listed(w); len(set) > 0 {
		t.Errorf("set are %v", set)
	}
}

func TestOrdinaryRemindersNeedNoAgent(t *testing.T) {
	w := world(t).Start()
	const year = "2006-01-02 15:04"
	next := time.Now().Year() + 1
	day := fmt.Sprint("on March 15 ", next)
	for _, c := range []struct{ text, layout, want, subject string }{
		{fmt.Sprintf("on 03-15-%d at 2pm to call Ann", next), year, fmt.Sprint(next, "-03-15 14:00"), "call Ann"},
		{"11 at night to call Ann", "15:04", "23:00", "call Ann"},
		{day + " evening JST to call Ann", year, fmt.Sprint(next, "-03-15 09:00"), "call Ann"},
		{day + " at 9am to call 3 people about the May report", year, fmt.Sprint(next, "-03-15 09:00"), "call 3 people about the May report"},
		{"at 5pm to work on the May report", "15:04", "17:00", "work on the May report"},
		{"to review PR 12 at 5pm", "15:04", "17:00", "review PR 12"},
		{"to stretch for 10 minutes at 5pm", "15:04", "17:00", "stretch for 10 minutes"},
		{"at 5pm to book a table for friday", "15:04", "17:00", "book a table for friday"},
		{day + " call Ann at 5pm", year, fmt.Sprint(next, "-03-15 17:00"), "call Ann"},
	} {
		w.TG.Send("remind me " + c.text)
		w.Eventually("the reminder for "+c.text, func() bool { return len(listed(w)) == 1 })
		set := listed(w)[0]
		if got := set.At.UTC().Format(c.layout); got != c.want || set.Text != c.subject {
			t.Errorf("%q is set for %s, as %q", c.text, got, set.Text)
		}
		w.CLI("remind", "--cancel", set.ID)
	}
}

func TestAnAmbiguousSnoozeIsAskedAbout(t *testing.T) {
	w := world(t).Lua(`bridge.settings.reminder_snoozes = { "at 5" }`).Start()
	w.TG.Send("remind me in 1s to stir")
	w.TG.Press(w.TG.WaitMessage("⏰ stir"), "Snooze")
	w.TG.Press(w.TG.WaitMessage("Which time"), "17:00")
	w.TG.WaitMessage("I will remind you")
	if set := listed(w); len(set) != 1 || set[0].At.UTC().Hour() != 17 || set[0].Text != "stir" {
		t.Errorf("set are %v", set)
	}
}

func TestEveryReminderIsListedAndCanBeCancelled(t *testing.T) {
	const n = 1100
	w := world(t).Lua(`bridge.command { name = "fill", run = function(msg)
		for i = msg.args + 1, msg.args + 50 do
			bridge.schedule.timer { handler = "reminder", id = "r" .. i, after = 3600 + i, data = { id = "r" .. i, text = "item " .. i } }
		end
	end }`).Start()
	for i := 0; i < n; i += 50 {
		w.TG.Send(fmt.Sprint("/fill ", i))
	}
	w.TG.Send("/reminders")
	w.Contains(w.TG.WaitMessage("item 8").Text, "1092")
	var all api.RemindResult
	w.Must(json.Unmarshal([]byte(w.CLI("remind", "--list", "--json").Stdout), &all))
	ids := map[string]bool{}
	for _, r := range all.Reminders {
		ids[r.ID] = true
	}
	if lines := strings.Count(w.CLI("remind", "--list").Stdout, "\n"); lines != n || len(all.Reminders) != n || len(ids) != n {
		t.Errorf("%d lines, and %d entries with %d ids", lines, len(all.Reminders), len(ids))
	}
	w.Contains(w.CLI("remind", "--cancel", "r1100").Stdout, "Cancelled: ", "item 1100")
}

package schedule_test

import (
	"strings"
	"testing"

	"bridge/tests/faketg"
)

func TestATimeInTheSubjectIsNeverPassedOver(t *testing.T) {
	w := world(t).WithFakeAgent().Start()
	for _, text := range []string{
		"tomorrow to call Bob at half 5", "tomorrow to call Bob at 5ish", "tomorrow that I have to call Bob at 5pm",
		"at 5pm to call Bob sat", "at 5pm to call Bob on his birthday", "on March 15 to pay next year",
		"tomorrow at 5pm to call Bob, no wait, 6pm", "tomorrow at 5pm berlin call Bob",
		"at 4:44pm to call Ann two fridays from now", "tomorrow to call Bob 1730", "at 5pm to call Bob the day he lands",
		"in 10 minutes to stir, actually 20", "tomorrow at 5pm to call Bob his time",
		"tomorrow at 5pm to call Bob (Tokyo)", "at 5pm to call Bob (New York)",
	} {
		asked := w.TG.Send("remind me " + text)
		answer := w.TG.WaitFor(func(m faketg.Message) bool {
			return m.ID > asked.ID &&
				(strings.Contains(m.Text, "echo: ") || strings.Contains(m.Text, "Which time") || strings.Contains(m.Text, "I will remind you"))
		})
		if strings.Contains(answer.Text, "I will remind you") {
			t.Errorf("%q gave %q", text, answer.Text)
		}
	}
	if set := listed(w); len(set) > 0 {
		t.Errorf("set are %v", set)
	}
}

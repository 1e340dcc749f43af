package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/host/script/api"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// BenchmarkCommandBehindWaitingMessages sends /status right behind 100 messages that wait for a run, under Telegram's
// latency and limits, and again when they have all been routed. It then counts what /stop says.
func BenchmarkCommandBehindWaitingMessages(b *testing.B) {
	w := harness.New(b).WithFakeAgent().Lua("bridge.settings.steer = false").Start()
	w.TG.Throttle()
	w.TG.Send("fake:wait")
	w.TG.WaitCall("sendChatAction")
	for i := range 100 {
		w.TG.Send(fmt.Sprint("message ", i))
	}
	began := time.Now()
	report(b, w.TG.WaitAfter(w.TG.Send("/status"), "Alive").Sent.Sub(began).Seconds(), "status-s")
	report(b, 1, "target-s")
	time.Sleep(1100 * time.Millisecond) // the chat's limit; reactions are still going out
	began = time.Now()
	report(b, w.TG.WaitAfter(w.TG.Send("/status"), "Alive").Sent.Sub(began).Seconds(), "status-again-s")
	w.WaitStatus("all to wait", func(s api.Status) bool { return len(s.Runs) == 101 && s.Unsent == 0 })
	time.Sleep(1100 * time.Millisecond)
	before := len(w.TG.Messages())
	report(b, untilSaid(w, "/stop", "Stopped 101")().Seconds(), "stop-s")
	w.Settle()
	report(b, float64(len(w.TG.Messages())-before), "stop-messages")
}

// BenchmarkProgressEdits has three topics stream for two minutes, under Telegram's latency and limits. It counts the
// updates of their progress in each minute, and times the last answer from the end of its stream.
func BenchmarkProgressEdits(b *testing.B) {
	worlds := map[string]*harness.World{}
	for name, chat := range map[string]int64{"private": faketg.Owner, "group": faketg.Forum} { // both at once, as they mostly wait
		w := harness.New(b).WithClaude().Setenv("TELEGRAM_ALLOWED_CHAT_IDS", fmt.Sprint(faketg.Forum))
		w.Lua(`bridge.settings.holding_after = "1h"`).Start().TG.Throttle()
		w.Model.Handle(func(fakemodel.Request) fakemodel.Reply {
			return fakemodel.Text(strings.Repeat("word ", 240) + "end").Slow(500 * time.Millisecond)
		})
		for topic := range 3 {
			w.TG.Send("talk", faketg.InChat(chat), faketg.InTopic(10+topic))
		}
		worlds[name] = w
	}
	for name, w := range worlds {
		b.Run(name, func(b *testing.B) {
			var answered time.Time
			for topic := range 3 {
				if m := w.TG.WaitFor(func(m faketg.Message) bool { return !m.Silent && m.Topic == 10+topic }); m.Sent.After(answered) {
					answered = m.Sent
				}
			}
			var began, ended int64
			w.Query("SELECT min(queued), max(finished) FROM runs", &began, &ended)
			var minutes [2]float64
			for _, call := range slices.Concat(w.TG.Calls("editMessageText"), w.TG.Calls("sendMessage")) {
				if minute := call.At.Sub(time.UnixMilli(began)) / time.Minute; minute < 2 {
					minutes[minute]++
				}
			}
			report(b, minutes[0], "first-minute")
			report(b, minutes[1], "second-minute")
			report(b, 20, "target")
			report(b, answered.Sub(time.UnixMilli(ended)).Seconds(), "last-answer-s")
		})
	}
}

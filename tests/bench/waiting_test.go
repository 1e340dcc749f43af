package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"bridge/host/script/api"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// BenchmarkWaitingMessages shows what 1,000 messages add to an idle daemon's memory while PAUSE holds them: just after
// they came, and after a quiet quarter of a minute. It then times their answers, and counts the agents that give them.
func BenchmarkWaitingMessages(b *testing.B) {
	const messages, quiet = 1000, 15 * time.Second
	for _, topics := range []int{1, 200} {
		b.Run(fmt.Sprint("topics=", topics), func(b *testing.B) {
			w := harness.New(b).WithFakeAgent().Start()
			untilSaid(w, "PAUSE", "Paused")()
			time.Sleep(quiet)
			idle := memoryMB(w, w.Daemon())
			for i := range messages {
				w.TG.Send(fmt.Sprint("message ", i), faketg.InTopic(10+i%topics))
			}
			w.WaitStatus("all to wait", func(s api.Status) bool { return len(s.Runs) == messages && s.Unsent == 0 })
			report(b, idle, "idle-MB")
			report(b, memoryMB(w, w.Daemon())-idle, "added-at-once-MB")
			time.Sleep(quiet)
			report(b, memoryMB(w, w.Daemon())-idle, "added-MB")
			report(b, 20, "target-MB")

			began, agents := time.Now(), 0
			w.TG.Send("RESUME")
			w.Eventually("all to be answered", func() bool {
				running, _ := os.ReadDir(w.Path("state/processes"))
				agents = max(agents, len(running))
				return strings.Count(strings.Join(w.TG.Texts(), "\n"), "echo: message") == messages
			})
			report(b, time.Since(began).Seconds(), "answering-s")
			report(b, float64(agents), "most-agents")
		})
	}
}

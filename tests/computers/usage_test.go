package computers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/harness"
)

func TestSyncedTranscriptsCountOnceAndAQuotaReadingThereIsItsOwn(t *testing.T) {
	p := newPair(t, func(w *harness.World) *harness.World {
		w.Env = slices.Concat(w.Env, []string{"ANTHROPIC_API_KEY="}, w.Model.SubscriptionEnv())
		return w.WithClaude()
	})
	resets := time.Now().Add(time.Hour)
	p.laptop.Model.Handle(func(fakemodel.Request) fakemodel.Reply {
		const prefix = "anthropic-ratelimit-unified-"
		return fakemodel.Text("Answered.").Used(0.42, resets).Header(prefix+"status", "allowed").
			Header(prefix+"7d-utilization", "0.6").Header(prefix+"7d-reset", fmt.Sprint(resets.Unix()))
	})
	p.say("@shop one", "Answered.")
	p.Contains(p.say("/usage", "7 days").Text, "7 days: 1.1K", "5-hour quota (laptop): 42% used")

	// The hub's copy lags by one reply.
	p.Must(os.CopyFS(filepath.Join(p.Model.ConfigDir, "projects"), os.DirFS(filepath.Join(p.laptop.Model.ConfigDir, "projects"))))
	p.say("@shop two", "Answered.")
	p.Contains(p.say("/usage", "7 days").Text, "7 days: 2.3K")
	p.cut()
	p.Contains(p.say("/usage", "7 days").Text, "7 days: 1.1K", "laptop is offline")
	p.Lua("bridge.settings.budget_percent = 50")
	p.mend()
	p.say("@shop three", "60%")
}

func TestTranscriptsThatTwoOtherComputersShareCountOnce(t *testing.T) {
	p := newPair(t, (*harness.World).WithClaude)
	desk := p.Computer().WithClaude()
	p.Reach("desk", desk)
	desk.Start()
	p.Add("desk")
	p.say("@shop one", "echo: one")
	p.Must(os.CopyFS(filepath.Join(desk.Model.ConfigDir, "projects"), os.DirFS(filepath.Join(p.laptop.Model.ConfigDir, "projects"))))
	p.say("@shop two", "echo: two")
	p.Contains(p.say("/usage", "7 days").Text, "7 days: 2.3K")
	p.cut()
	p.Contains(p.say("/usage", "7 days").Text, "7 days: 1.1K", "laptop is offline")
}

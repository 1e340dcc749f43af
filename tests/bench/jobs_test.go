package bench

import (
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func shell(commands ...string) (steps []fakemodel.Reply) {
	for _, command := range commands {
		steps = append(steps, fakemodel.Bash(command))
	}
	return steps
}

var (
	questionSteps = shell("git log --since=1.week --oneline", "git status --short", "ls", "grep -rn total . --include=*.js", "wc -l cart.js", "npm test")
	fixSteps      = slices.Concat(shell("ls"), []fakemodel.Reply{fakemodel.Tool("Read", fakemodel.Input{"file_path": "cart.js"})}, shell("npm test"),
		[]fakemodel.Reply{fakemodel.Tool("Edit", fakemodel.Input{"file_path": "cart.js", "old_string": "a - b", "new_string": "a + b"})},
		shell("npm test", "node --check cart.js", "git diff"))
)

// BenchmarkJobs counts what two everyday jobs cost the owner, who gives leave for the whole turn where that is offered.
func BenchmarkJobs(b *testing.B) {
	for _, job := range []struct {
		name, first, message string
		steps                []fakemodel.Reply
	}{
		{"chat", "", "what is here?", shell("ls")},
		{"question", "", "@shop what changed this week, and do the tests pass?", questionSteps},
		{"fix in a build", "", "build shop: fix the total", fixSteps},
		{"fix in the checkout", "/work shop", "fix the total", fixSteps},
	} {
		for _, sandbox := range []string{"on", "off"} {
			b.Run(job.name+"/sandbox "+sandbox, func(b *testing.B) {
				w := harness.New(b).WithClaude()
				if w.WithShop(); sandbox == "on" {
					w.WithSandbox()
				}
				if w.Start(); job.first != "" {
					w.TG.WaitAfter(w.TG.Send(job.first), "shop")
				}
				w.Model.Script(append(slices.Clone(job.steps), fakemodel.Text("That is all."))...)
				countJob(b, w, job.message)
			})
		}
	}
}

func countJob(b *testing.B, w *harness.World, message string) {
	began, sent := time.Now(), w.TG.Send(message)
	var taps, rings, bytes float64
	for seen := sent.ID; ; taps++ {
		m := w.TG.WaitFor(func(m faketg.Message) bool {
			return m.ID > seen && (slices.Contains(m.Labels(), "Deny") || !m.Silent && strings.Contains(m.Text, "That is all."))
		})
		if seen = m.ID; !slices.Contains(m.Labels(), "Deny") {
			break
		}
		wide := slices.IndexFunc(m.Labels(), func(label string) bool { return strings.HasPrefix(label, "Allow ") })
		w.TG.Press(m, m.Labels()[max(0, wide)])
	}
	report(b, time.Since(began).Seconds(), "s")
	w.Settle()
	for _, m := range w.TG.Messages() {
		if m.ID > sent.ID && !m.Silent {
			rings++
		}
	}
	requests := w.Model.Requests()
	for _, request := range requests {
		bytes += float64(len(request.Body))
	}
	report(b, taps, "taps")
	report(b, rings, "rings")
	report(b, float64(len(requests)), "requests")
	report(b, float64(len(requests[0].Body))/1000, "first-KB")
	report(b, bytes/1000, "all-KB")
}

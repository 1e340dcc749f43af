package bench

import (
	"bufio"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/harness"
	"bridge/tests/tools"
)

// settleAgents lets whatever a measurement started, such as a spare process, come to rest before the next.
const settleAgents = 1500 * time.Millisecond

// bareClaude is Claude Code with no options but those that the measurement needs.
type bareClaude struct {
	ask  func() time.Duration
	stop func()
}

func startBareClaude(b *testing.B, model *fakemodel.Server) bareClaude {
	cmd := exec.Command(tools.Need(b, "claude"), "-p", "--verbose", "--output-format", "stream-json", "--input-format", "stream-json")
	cmd.Env, cmd.Dir = model.Env(), b.TempDir()
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	lines := bufio.NewReader(stdout)
	return bareClaude{
		stop: func() { _, _ = stdin.Close(), cmd.Wait() },
		ask: func() time.Duration {
			began := time.Now()
			_, _ = fmt.Fprintln(stdin, `{"type":"user","message":{"role":"user","content":"hello"}}`)
			for line := ""; !strings.Contains(line, `"type":"result"`); {
				var err error
				if line, err = lines.ReadString('\n'); err != nil {
					b.Fatal(err)
				}
			}
			return time.Since(began)
		},
	}
}

func sayHello(fakemodel.Request) fakemodel.Reply { return fakemodel.Text("Hello.") }

// answerTime is from the owner's message to the answer's arrival at Telegram.
func answerTime(w *harness.World) time.Duration {
	w.TG.WaitPolling()
	began := time.Now()
	w.TG.Send("hello")
	for {
		if m := w.TG.Next(); m.Text == "Hello." && !m.Silent {
			return m.Sent.Sub(began)
		}
	}
}

func answering(b *testing.B) (*harness.World, *fakemodel.Server) {
	w := harness.New(b).WithClaude().Start()
	other := fakemodel.New(b)
	w.Model.Handle(sayHello)
	other.Handle(sayHello)
	answerTime(w)
	time.Sleep(settleAgents)
	return w, other
}

func BenchmarkFirstAnswer(b *testing.B) {
	w, model := answering(b)
	compare(b, 11, func() time.Duration {
		began := time.Now()
		bare := startBareClaude(b, model)
		defer bare.stop()
		bare.ask()
		return time.Since(began)
	}, func() time.Duration {
		w.TG.Send("/new")
		w.Settle()
		defer time.Sleep(settleAgents)
		return answerTime(w)
	})
	report(b, 0.5, "target")
}

// BenchmarkLaterAnswer takes several pairs of processes, since two alike can differ by more than the bridge costs.
func BenchmarkLaterAnswer(b *testing.B) {
	// Claude Code goes on writing its transcript for a moment after each answer.
	rested := func(took time.Duration) time.Duration {
		time.Sleep(200 * time.Millisecond)
		return took
	}
	var baseline, ours []time.Duration
	for range 4 {
		w, model := answering(b)
		bare := startBareClaude(b, model)
		bare.ask()
		time.Sleep(settleAgents)
		for range 35 {
			baseline, ours = append(baseline, rested(bare.ask())), append(ours, rested(answerTime(w)))
		}
		bare.stop()
		w.Stop()
	}
	reportRow(b, "ms", inMillis(middleOf(baseline)), inMillis(middleOf(ours)))
	report(b, 1.4, "target")
}

func BenchmarkFirstRequest(b *testing.B) {
	w, model := answering(b)
	bare := startBareClaude(b, model)
	defer bare.stop()
	bare.ask()
	kilobytes := func(r fakemodel.Request) float64 { return float64(len(r.Body)) / 1000 }
	b.Run("chat", func(b *testing.B) {
		reportRow(b, "KB", kilobytes(model.Wait(1)), kilobytes(w.Model.Wait(1)))
		report(b, 32, "target-KB")
	})
}

// BenchmarkLongAnswer times 4 KB and 40 KB of Markdown from the model until its last part arrives.
func BenchmarkLongAnswer(b *testing.B) {
	const section = "## Step\n\nRun `make` and **wait**, as [the guide](https://example.com) says:\n\n- one\n- two\n\n```go\nmain()\n```\n\n"
	w := harness.New(b).WithClaude().Lua("bridge.settings.file_after, bridge.settings.cut_after = 1e6, 1e6").Start()
	answer := func(size int) timer {
		return func() time.Duration {
			w.Model.Script(fakemodel.Text(strings.Repeat(section, size/len(section)) + "The end."))
			return untilSaid(w, "explain", "The end.")()
		}
	}
	scale(b, 9, answer(4_000), answer(40_000))
}

// BenchmarkApproval is from a press on Allow until the answer. Its baseline is a turn whose command needs no press.
func BenchmarkApproval(b *testing.B) {
	w := harness.New(b).WithClaude().Start()
	compare(b, 9, func() time.Duration {
		w.Model.Script(fakemodel.Bash("bridge poll"), fakemodel.Text("Done."))
		return untilSaid(w, "look", "Done.")()
	}, func() time.Duration {
		w.Model.Script(fakemodel.Bash("touch made"), fakemodel.Text("Done."))
		request := w.TG.WaitAfter(w.TG.Send("make it"), "Run this command?")
		rest(w.TG)
		began := time.Now()
		w.TG.Press(request, "Allow")
		return w.TG.WaitAfter(request, "Done.").Sent.Sub(began)
	})
}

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
	baseline, ours := sideBySide(11, func() time.Duration {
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
	reportRow(b, "ms", inMillis(baseline), inMillis(ours), 0.5)
}

func BenchmarkLaterAnswer(b *testing.B) {
	w, model := answering(b)
	bare := startBareClaude(b, model)
	defer bare.stop()
	bare.ask()
	time.Sleep(settleAgents)
	// Claude Code goes on writing its transcript for a moment after each answer.
	rested := func(measure func() time.Duration) func() time.Duration {
		return func() time.Duration {
			defer time.Sleep(200 * time.Millisecond)
			return measure()
		}
	}
	baseline, ours := sideBySide(35, rested(bare.ask), rested(func() time.Duration { return answerTime(w) }))
	reportRow(b, "ms", inMillis(baseline), inMillis(ours), 1.15)
}

func BenchmarkFirstRequest(b *testing.B) {
	w, model := answering(b)
	bare := startBareClaude(b, model)
	defer bare.stop()
	bare.ask()
	kilobytes := func(r fakemodel.Request) float64 { return float64(len(r.Body)) / 1000 }
	b.Run("chat", func(b *testing.B) { reportRow(b, "KB", kilobytes(model.Wait(1)), kilobytes(w.Model.Wait(1)), 0.63) })
	w.TG.Send("https://example.com/an-article")
	capture := w.Model.Wait(2)
	b.Run("capture", func(b *testing.B) { reportRow(b, "KB", kilobytes(model.Wait(1)), kilobytes(capture), 0.32) })
}

package bench

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/host/control"
	"bridge/host/sessions"
	"bridge/host/sys/proc"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// BenchmarkSessionNotify has `bridge --version` as its baseline, which is the cost of starting the program.
func BenchmarkSessionNotify(b *testing.B) {
	for _, size := range []int{20, 20_000, sessions.MaxText} {
		b.Run(fmt.Sprint(size, "B"), func(b *testing.B) {
			w := harness.New(b).Start()
			text := strings.Repeat("word ", size/5)
			compare(b, 50, startOnly(w), wholeProcess(w, text, "notify"))
		})
	}
}

// amongSessions times the owner's message until a command prints it, alone and among 200 sessions.
// The baseline is the echo bot's reply.
func amongSessions(b *testing.B, args []string, ready func(w *harness.World, others int) []faketg.Option) {
	for _, others := range []int{0, 200} {
		b.Run(fmt.Sprint("others=", others), func(b *testing.B) {
			w := harness.New(b).Start()
			addListeners(b, w, others)
			echo, _ := startEchoBot(w)
			compare(b, 100, pings(b, echo, 1), func() time.Duration {
				return untilPrinted(b, w, args, func() []faketg.Option { return ready(w, others) })
			})
		})
	}
}

func BenchmarkSessionAnswer(b *testing.B) {
	amongSessions(b, []string{"ask", "Well?"}, func(w *harness.World, _ int) []faketg.Option {
		return []faketg.Option{faketg.ReplyTo(w.TG.WaitMessage("Well?"))}
	})
}

// BenchmarkSessionListen sends plain text to the active session.
func BenchmarkSessionListen(b *testing.B) {
	amongSessions(b, []string{"listen", "--session", "a"}, func(w *harness.World, others int) []faketg.Option {
		w.Eventually("the listen", func() bool {
			live := liveSessions(b, w)
			return len(live) > others && live[0].State == sessions.Listening
		})
		w.TG.WaitAfter(w.TG.Send("a:"), "now go to")
		return nil
	})
}

// untilPrinted starts a command, lets ready wait for it, and times a message until the command prints it.
func untilPrinted(b *testing.B, w *harness.World, args []string, ready func() []faketg.Option) time.Duration {
	cmd := w.Command(args...)
	stdout, _ := cmd.StdoutPipe()
	w.Must(cmd.Start())
	options := ready()
	rest(w.TG)
	began := time.Now()
	w.TG.Send("go on", options...)
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	took := time.Since(began)
	if err := cmd.Wait(); err != nil || line != "go on\n" {
		b.Fatalf("%q, %v", line, err)
	}
	return took
}

func liveSessions(b *testing.B, w *harness.World) (live []sessions.Session) {
	w.Must(control.Call(b.Context(), w.Path("state"), sessions.ListMethod, nil, &live))
	return live
}

func addListeners(b *testing.B, w *harness.World, n int) {
	for i := range n {
		name := fmt.Sprint("s", i)
		request := sessions.WaitRequest{ID: name, Caller: sessions.Caller{Name: name}, Process: proc.Self(), Deadline: time.Now().Add(time.Hour)}
		go func() { _ = control.Call(b.Context(), w.Path("state"), sessions.WaitMethod, request, nil) }() // ends with the benchmark
	}
	w.Eventually("the listeners", func() bool { return len(liveSessions(b, w)) == n })
}

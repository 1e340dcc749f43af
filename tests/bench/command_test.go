package bench

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"bridge/host/script/api"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

const pingScript = `bridge.command { name = "ping", run = function(msg) msg:reply("pong " .. msg.args) end }`

// startEchoBot runs the baseline against a fake Telegram of its own.
func startEchoBot(w *harness.World) (*faketg.Server, *harness.Process) {
	tg := faketg.New(w.T)
	cmd := exec.Command(harness.Program(w.T, "./tests/bench/echobot"))
	cmd.Env = []string{"TELEGRAM_BOT_TOKEN=" + tg.Token, "TELEGRAM_API_URL=" + tg.URL}
	return tg, w.Spawn(cmd)
}

// pings returns what times n commands that are sent at once, until the last reply.
func pings(b *testing.B, tg *faketg.Server, n int) timer {
	return func() time.Duration {
		rest(tg)
		began := time.Now()
		for i := range n {
			tg.Send(fmt.Sprint("/ping ", i))
		}
		var reply faketg.Message
		for i := range n {
			for reply = tg.Next(); reply.Silent; { // an agent's progress
				reply = tg.Next()
			}
			if reply.Text != fmt.Sprint("pong ", i) {
				b.Fatalf("reply %d is %v", i, reply)
			}
		}
		return reply.Sent.Sub(began)
	}
}

func BenchmarkCommandReply(b *testing.B) {
	for _, agents := range []int{0, 3} {
		b.Run(fmt.Sprint("agents=", agents), func(b *testing.B) {
			w := harness.New(b).WithClaude().Lua(pingScript).Start()
			w.Model.Handle(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Hang() })
			for topic := range agents {
				w.TG.Send("work", faketg.InTopic(topic+10))
				w.Model.Wait(topic + 1)
			}
			w.WaitStatus("the agents to run", func(s api.Status) bool { return len(s.Runs) == agents })
			echo, _ := startEchoBot(w)
			compare(b, 500, pings(b, echo, 1), pings(b, w.TG, 1))
			report(b, 4, "target")
		})
	}
}

// BenchmarkCommandAfterIdling is the first reply after a quiet minute.
func BenchmarkCommandAfterIdling(b *testing.B) {
	w := harness.New(b).Lua(pingScript).Start()
	echo, _ := startEchoBot(w)
	afterIdling := func(tg *faketg.Server) timer {
		return func() time.Duration {
			time.Sleep(30 * time.Second) // the two take turns
			return pings(b, tg, 1)()
		}
	}
	compare(b, 3, afterIdling(echo), afterIdling(w.TG))
	report(b, 4, "target")
}

func BenchmarkCommandsAtOnce(b *testing.B) {
	for _, n := range []int{500, 5000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			w := harness.New(b).Lua(pingScript).Start()
			echo, _ := startEchoBot(w)
			compare(b, 2500/n+2, pings(b, echo, n), pings(b, w.TG, n))
			report(b, 4, "target")
		})
	}
}

// memoryMB is a process's anonymous memory, which leaves out the program's own pages. Only Linux tells that, so
// elsewhere it is all that is resident.
func memoryMB(w *harness.World, p *harness.Process) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid))
	if _, rest, found := strings.Cut(string(status), "RssAnon:"); found {
		var kibibytes float64
		_, err := fmt.Sscan(rest, &kibibytes)
		w.Must(err)
		return kibibytes * 1024 / 1e6
	}
	memory, err := (&process.Process{Pid: int32(p.Cmd.Process.Pid)}).MemoryInfo()
	w.Must(err)
	return float64(memory.RSS) / 1e6
}

// BenchmarkIdleDaemon looks at both programs a quarter of a minute after twenty commands.
func BenchmarkIdleDaemon(b *testing.B) {
	w := harness.New(b).Lua(pingScript).Start()
	echo, echoBot := startEchoBot(w)
	sideBySide(20, pings(b, echo, 1), pings(b, w.TG, 1))
	time.Sleep(15 * time.Second)
	report(b, memoryMB(w, echoBot), "baseline-MB")
	report(b, memoryMB(w, w.Daemon()), "bridge-MB")
	report(b, 20, "target-MB")
}

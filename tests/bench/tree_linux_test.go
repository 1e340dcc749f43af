package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/harness"
)

// tree returns the memory of a process and all its descendants, and their number. It adds up their proportional set
// sizes, so a page that several share counts once.
func tree(pid string) (megabytes, processes float64) {
	rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup") // it may have ended
	_, rest, _ := strings.Cut(string(rollup), "\nPss:")
	_, _ = fmt.Sscan(rest, &megabytes)
	megabytes, processes = megabytes*1024/1e6, 1
	all, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range all {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), "\nPPid:\t"+pid+"\n") {
			more, others := tree(filepath.Base(filepath.Dir(path)))
			megabytes, processes = megabytes+more, processes+others
		}
	}
	return megabytes, processes
}

// BenchmarkProcessTree weighs the daemon with all that it has started: before any message, with a conversation that waits for
// the next, in a turn's command, and in a build's command after a restart.
func BenchmarkProcessTree(b *testing.B) {
	for _, engine := range []string{"claude", "codex", "gemini"} {
		b.Run(engine, func(b *testing.B) {
			w := harness.New(b)
			w.WithShop()
			w.WithEngine(engine).Start()
			weigh := func(state string) {
				time.Sleep(settleAgents)
				megabytes, processes := tree(fmt.Sprint(w.Daemon().Cmd.Process.Pid))
				report(b, megabytes, state+"-MB")
				report(b, processes, state+"-processes")
			}
			working := func(state, text, folder string) {
				w.Model.Script(fakemodel.Bash("touch begun; sleep 100"))
				sent := w.TG.Send(text)
				w.Eventually("the command", func() bool {
					begun, _ := filepath.Glob(w.Path(folder + "/begun"))
					return begun != nil
				})
				weigh(state)
				w.TG.Send("stop all")
				w.TG.WaitAfter(sent, "Stopp")
				w.Settle()
			}
			weigh("idle")
			untilSaid(w, "hello", "echo: hello")()
			weigh("waiting")
			working("turn", "work", "workspace")
			w.Stop().Start()
			working("build", "build shop: work", "worktrees/*")
			w.TG.WaitMessage("1 file changed")
		})
	}
}

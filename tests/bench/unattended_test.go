package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/host/script/api"
	"bridge/tests/harness"
)

// BenchmarkHooks compares what the hooks cost an owner at the keyboard with merely starting the program.
func BenchmarkHooks(b *testing.B) {
	w := harness.New(b).Start()
	for _, event := range []string{"Stop", "PermissionRequest", "UserPromptSubmit"} {
		b.Run(event, func(b *testing.B) {
			w.Write("activity", "")
			compare(b, 50, startOnly(w), func() time.Duration {
				cmd := w.Command("hooks", "run")
				cmd.Stdin = strings.NewReader(`{"hook_event_name":"` + event + `","session_id":"s","tool_name":"Bash"}`)
				began := time.Now()
				w.Must(cmd.Run())
				return time.Since(began)
			})
		})
	}
}

// BenchmarkPalette compares each command, on files of a few lines and of 50,000, with a reply that reads nothing.
func BenchmarkPalette(b *testing.B) {
	w := harness.New(b).Lua(pingScript + "\nbridge.settings.todo_file, bridge.settings.changelog_file = 'a.md', 'a.md'").Start()
	for _, lines := range []int{20, 50_000} {
		w.Write("workspace/a.md", strings.Repeat("## 2030-01-07\n- [ ] water the plants\n- [x] feed the cat\n\n", lines/4))
		for _, command := range []string{"now", "tasks", "changes"} {
			b.Run(fmt.Sprint(command, "/", lines), func(b *testing.B) {
				compare(b, 7, untilSaid(w, "/ping", ""), untilSaid(w, "/"+command, ""))
			})
		}
	}
	for _, command := range []string{"help", "status", "sessions", "why", "usage", "presence", "builds", "loops", "system", "disk"} {
		b.Run(command, func(b *testing.B) { compare(b, 7, untilSaid(w, "/ping", ""), untilSaid(w, "/"+command, "")) })
	}
}

// BenchmarkDirectives times recording, listing, and the check before each run, beside an empty file's.
func BenchmarkDirectives(b *testing.B) {
	const count = `bridge.command { name = "count", run = function(msg) msg:reply("n" .. bridge.directives.count().all) end }`
	empty, full := harness.New(b).Lua(count).Start(), harness.New(b).Lua(count).Start()
	full.Write("directives.md", strings.Repeat("## 2030-01-07 09:00 UTC — owner\n\nRun the tests before each push.\n> ack: done\n\n", 5000))
	b.Run("check", func(b *testing.B) { scale(b, 11, untilSaid(empty, "/count", ""), untilSaid(full, "/count", "")) })
	b.Run("record", func(b *testing.B) {
		scale(b, 11, untilSaid(empty, "directive: use tabs", ""), untilSaid(full, "directive: use tabs", ""))
	})
	b.Run("list", func(b *testing.B) {
		scale(b, 11, wholeProcess(empty, "", "directives", "--unacked"), wholeProcess(full, "", "directives", "--unacked"))
	})
}

// BenchmarkKeyboard compares taking and answering the waiting messages with starting the program twice.
func BenchmarkKeyboard(b *testing.B) {
	w := harness.New(b).Start()
	wholeProcess(w, "", "pause")()
	for _, n := range []int{1, 200} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			compare(b, 3, func() time.Duration { return startOnly(w)() + startOnly(w)() }, func() time.Duration {
				for range n {
					w.TG.Send("are you there")
				}
				w.WaitStatus("the messages to wait", func(s api.Status) bool { return len(s.Runs) == n })
				return wholeProcess(w, "", "poll")() + wholeProcess(w, "", "reply", "yes")()
			})
		})
	}
}

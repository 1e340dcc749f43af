package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"bridge/tests/harness"
	"bridge/tests/tools"
)

// BenchmarkProjectLookUp times a name that fits nothing, the longest search, beside reading the root once.
func BenchmarkProjectLookUp(b *testing.B) {
	for _, n := range []int{10, 5000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			root := b.TempDir()
			w := harness.New(b).Setenv("BRIDGE_PROJECT_ROOTS", root).Start()
			for i := range n {
				w.Must(os.Mkdir(filepath.Join(root, fmt.Sprint("Проект ", i)), 0o700))
			}
			for name, c := range map[string][2]string{"resolve": {"build nowhere: why?", "no project"}, "list": {"/projects", "Ask with"}} {
				baseline, ours := sideBySide(21, func() time.Duration {
					began := time.Now()
					_, err := os.ReadDir(root)
					w.Must(err)
					return time.Since(began)
				}, untilSaid(w, c[0], c[1]))
				report(b, inMillis(baseline), "readdir-ms")
				report(b, inMillis(ours), name+"-ms")
			}
		})
	}
}

// BenchmarkBuild times a build until its report, beside the same steps by hand: a worktree, a bare agent, a commit.
func BenchmarkBuild(b *testing.B) {
	for _, files := range []int{10, 5000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			root, tree := b.TempDir(), filepath.Join(b.TempDir(), "tree")
			w := harness.New(b).WithClaude().Setenv("BRIDGE_PROJECT_ROOTS", root).Start()
			repo := filepath.Join(root, "shop")
			run := func(dir, program string, args ...string) {
				cmd := exec.Command(tools.Need(b, program), args...)
				cmd.Dir, cmd.Env = dir, w.Model.Env()
				w.Must(cmd.Run())
			}
			commit := func(dir string) {
				run(dir, "git", "add", "--all")
				run(dir, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "--message=Work")
			}
			run(root, "git", "init", "shop")
			for i := range files {
				w.Must(os.WriteFile(filepath.Join(repo, fmt.Sprint(i)), fmt.Append(nil, i), 0o600))
			}
			commit(repo)
			var replies []time.Duration
			baseline, ours := sideBySide(5, func() time.Duration {
				began := time.Now()
				run(repo, "git", "worktree", "add", "--detach", tree)
				run(tree, "claude", "-p", "work")
				commit(tree)
				run(repo, "git", "worktree", "remove", tree)
				return time.Since(began)
			}, func() time.Duration {
				began := time.Now()
				replies = append(replies, untilSaid(w, "build shop: work", "started in")())
				return w.TG.WaitMessage(fmt.Sprintf("Build %d in shop is done", len(replies))).Sent.Sub(began)
			})
			report(b, inMillis(middleOf(replies)), "reply-ms")
			reportRow(b, "ms", inMillis(baseline), inMillis(ours))
		})
	}
}

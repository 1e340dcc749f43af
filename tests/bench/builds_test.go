package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

// BenchmarkSupplies times a build from its message to its first request of the model, with 50,000 files in
// node_modules, beside `cp -a` of those.
func BenchmarkSupplies(b *testing.B) {
	w := harness.New(b).WithClaude()
	modules := filepath.Join(w.WithShop(), "node_modules")
	w.Start()
	var replies []time.Duration
	start := func() time.Duration {
		began, asked := time.Now(), len(w.Model.Requests())
		replies = append(replies, untilSaid(w, "build shop: work", "started in")())
		w.Model.Wait(asked + 1)
		took := time.Since(began)
		w.TG.WaitMessage(fmt.Sprintf("Build %d in shop is done", len(replies)))
		return took
	}
	bare := median(3, start)
	for i := range 50_000 {
		w.WriteAt(filepath.Join(modules, fmt.Sprint(i/100), fmt.Sprint(i/10), fmt.Sprint(i, ".js")), strings.Repeat("x", 2000))
	}
	baseline, ours := sideBySide(3, func() time.Duration {
		began := time.Now()
		w.Must(exec.Command("cp", "-a", modules, w.Path("copy")).Run())
		took := time.Since(began)
		w.Must(os.RemoveAll(w.Path("copy")))
		return took
	}, start)
	report(b, inMillis(middleOf(replies[3:])), "reply-ms")
	report(b, inMillis(bare), "bare-start-ms")
	reportRow(b, "ms", inMillis(baseline), inMillis(ours))
}

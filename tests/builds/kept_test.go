package builds_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
)

// report has a build's agent give replies, and returns the build's report.
func (w *world) report(text string, replies []fakemodel.Reply, options ...faketg.Option) faketg.Message {
	w.T.Helper()
	w.Model.Script(append(replies, fakemodel.Text("That is all."))...)
	return w.ask(text, "That is all.", options...)
}

func shell(command string) []fakemodel.Reply { return []fakemodel.Reply{fakemodel.Bash(command)} }

// find returns a file of this name in the bridge's home, or "".
func (w *world) find(name string) (found string) {
	_ = filepath.WalkDir(w.Home, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == name {
			found = path
		}
		return nil
	})
	return found
}

func TestWhatGitIgnoresIsKeptUntilItIsDiscarded(t *testing.T) {
	for name, ignore := range map[string]func(w *world){
		"gitignore": func(w *world) {
			w.file(w.shop, ".gitignore", "dist/\n")
			w.GitIn(w.shop, "add", ".")
			w.GitIn(w.shop, "commit", "--quiet", "--message=Ignore")
		},
		"exclude": func(w *world) { w.file(w.shop, ".git/info/exclude", "dist/\n") },
		"global": func(w *world) {
			w.Setenv("XDG_CONFIG_HOME", filepath.Join(w.root, ".config"))
			w.file(w.root, ".config/git/ignore", "*.html\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			ignore(w)
			report := w.start().report("build shop: a report", []fakemodel.Reply{write("dist/report.html")})
			w.Contains(report.Text, "dist/report.html", "14 days")
			w.Lacks(report.Text, "Nothing changed", "commit")
			if kept := w.find("report.html"); kept == "" || !strings.Contains(report.Text, filepath.Dir(filepath.Dir(kept))) {
				t.Fatalf("the file is at %q, and the report says:\n%s", kept, report.Text)
			}
			read := fakemodel.Tool("Grep", fakemodel.Input{"pattern": "tw.", "path": "dist/report.html", "output_mode": "content"})
			w.report("read it", []fakemodel.Reply{read}, faketg.ReplyTo(report))
			if !w.Model.Last().Contains("2:two") || w.find("report.html") == "" {
				t.Error("the follow-up did not find the file, or did not keep it")
			}
			w.TG.Press(report, "Discard")
			w.TG.Press(w.TG.WaitMessage("ignored files go too"), "Discard")
			if w.TG.WaitMessage("Discarded bridge"); w.find("report.html") != "" {
				t.Error("the file is still there")
			}
		})
	}
}

func TestManyIgnoredFilesAreNamedBrieflyAndGoAfterFourteenDays(t *testing.T) {
	w := newWorld(t)
	w.file(w.shop, ".git/info/exclude", "node_modules\nout\n")
	w.Lua(allowAll).Start()
	report := w.report("build shop: install", shell(
		"for p in $(seq 20); do mkdir -p node_modules/$p; (cd node_modules/$p; touch $(seq 100)); done; mkdir out; echo 1 >out/page.html"))
	w.Contains(report.Text, "out/page.html\nnode_modules/ (2000 files)")
	kept := filepath.Dir(filepath.Dir(w.find("page.html")))
	w.Must(os.Chtimes(kept, time.Time{}, time.Now().AddDate(0, 0, -15)))
	w.Lua(`bridge.settings.retention_days = 60`) // a change brings the daily upkeep forward
	w.Eventually("the files to go", func() bool { return !exists(kept) })
}

func TestWorkThatGitStatusDoesNotShowIsNotNothing(t *testing.T) {
	const edit, commit = "echo precious >README.md; ", "git -c user.name=A -c user.email=a@localhost "
	for name, c := range map[string]struct{ script, want string }{
		"stash":            {edit + commit + "stash", "git stash apply"},
		"assume-unchanged": {"git update-index --assume-unchanged README.md; " + edit, "README.md +1"},
		"skip-worktree":    {"git update-index --skip-worktree README.md; " + edit, "README.md +1"},
		"another branch":   {"git checkout -b side; " + edit + commit + "commit -am x; git checkout -", "other branches: side"},
		"detached":         {"git checkout --detach; " + edit + commit + "commit -am x; git checkout -", "README.md +1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Lua(allowAll).Start()
			report := w.report("build shop: hide it", shell(c.script))
			w.Contains(report.Text, c.want)
			w.Lacks(report.Text, "Nothing changed")
			w.Contains(w.GitIn(w.shop, "log", "--all", "--patch", "-m"), "+precious")
		})
	}
}

// Package builds_test drives projects, hand-off and builds through the built bridge, real git and the real Claude Code.
package builds_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/host/agent/builds"
	"bridge/host/sys/proc"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

const allowAll = `bridge.filter { name = "test_shell", on = "request", run = function() return { allow = true } end }
`

// world is a bridge with one root of projects, which holds the repository "shop".
type world struct {
	*harness.World
	root, shop string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{World: harness.New(t).WithClaude()}
	w.root = filepath.Join(filepath.Dir(w.Home), "my projects")
	w.Setenv("BRIDGE_PROJECT_ROOTS", w.root).Setenv("GIT_CONFIG_NOSYSTEM", "1")
	w.shop = w.repository("shop")
	t.Cleanup(w.endBuilds)
	return w
}

func (w *world) start() *world {
	w.Start()
	return w
}

// endBuilds keeps a failed test from leaving a build behind.
func (w *world) endBuilds() {
	for _, b := range w.builds() {
		if b.State == builds.Running {
			w.process(b.ID).Stop(harness.Patience)
		}
	}
}

func (w *world) file(dir, name, content string) { w.WriteAt(filepath.Join(dir, name), content) }

func (w *world) folder(name string) string {
	dir := filepath.Join(w.root, name)
	w.file(dir, "README.md", "hello\n")
	return dir
}

func (w *world) repository(name string) string {
	dir := w.folder(name)
	w.GitIn(dir, "init", "--quiet", "--initial-branch=main")
	w.GitIn(dir, "add", ".")
	w.GitIn(dir, "commit", "--quiet", "--message=First")
	return dir
}

func (w *world) builds() (list []builds.Build) {
	w.Must(json.Unmarshal([]byte(w.CLI("builds", "--json").Stdout), &list))
	return list
}

func (w *world) process(id int64) (process proc.ID) {
	w.Eventually("the build's process", func() bool {
		data, _ := os.ReadFile(w.Path(fmt.Sprintf("state/builds/%d/status.json", id)))
		return json.Unmarshal([]byte(gjson.GetBytes(data, "Process").Raw), &process) == nil ||
			slices.ContainsFunc(w.builds(), func(b builds.Build) bool { return b.ID == id && b.State == builds.Finished })
	})
	return process
}

func jsonText(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// build asks for a build whose model writes a file in the worktree and then gives the further replies.
func (w *world) build(text string, then ...fakemodel.Reply) (builds.Build, faketg.Message) {
	w.T.Helper()
	w.Model.Script(append([]fakemodel.Reply{write("new.txt")}, then...)...)
	started := w.TG.WaitAfter(w.TG.Send(text), "started in")
	list := w.builds()
	return list[len(list)-1], started
}

func write(name string) fakemodel.Reply {
	return fakemodel.Tool("Write", fakemodel.Input{"file_path": name, "content": "one\ntwo\n"})
}

// wrappedUp checks that a build's file is on its branch, and that its worktree and process are gone.
func (w *world) wrappedUp(b builds.Build) {
	w.T.Helper()
	if got := w.GitIn(w.shop, "show", b.Worktree.Branch+":new.txt"); got != "one\ntwo" {
		w.T.Errorf("the branch holds %q", got)
	}
	if list := w.GitIn(w.shop, "worktree", "list"); exists(b.Worktree.Dir) || strings.Contains(list, b.Worktree.Branch) {
		w.T.Errorf("the worktree is still there:\n%s", list)
	}
	w.Eventually("the build's process to end", func() bool { return !w.process(b.ID).Alive() })
}

func (w *world) count(text string) (n int) {
	for _, said := range w.TG.Texts() {
		if strings.Contains(said, text) {
			n++
		}
	}
	return n
}

func (w *world) nothingStarted() {
	w.T.Helper()
	w.Settle()
	if len(w.builds()) > 0 || len(w.Model.Requests()) > 0 {
		w.T.Errorf("something started:\n%s", w.TG.Transcript())
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

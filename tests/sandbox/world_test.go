// Package sandbox_test drives the built bridge and the real Claude Code as an owner has them: with commands in the sandbox.
package sandbox_test

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// denyAll stands for an owner who refuses every button.
const denyAll = `bridge.filter { name = "owner", on = "request", run = function(r)
  return not r.unasked and { message = "ASKED" } or nil
end }
`

type world struct {
	*harness.World
	shop string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{World: harness.New(t).WithSandbox()}
	w.shop = w.WithShop()
	return w
}

// begin sends a message whose model makes these calls one after another. finish waits for the answer, and returns their results.
func (w *world) begin(text string, calls []fakemodel.Reply, options ...faketg.Option) (finish func() []string) {
	first, answer := len(w.Model.Requests())+1, "Done "+rand.Text()
	w.Model.Script(append(calls, fakemodel.Text(answer))...)
	w.TG.Send(text, options...)
	return func() (results []string) {
		w.T.Helper()
		w.TG.WaitFor(func(m faketg.Message) bool { return strings.Contains(m.Text, answer) })
		w.Settle()
		for _, request := range w.Model.Requests()[first:][:len(calls)] {
			all := ""
			for _, result := range request.ToolResults() {
				all += result.Text + "\n"
			}
			results = append(results, all)
		}
		return results
	}
}

func (w *world) try(text string, calls ...fakemodel.Reply) []string {
	w.T.Helper()
	return w.begin(text, calls)()
}

// approvals counts the messages that have asked for leave.
func (w *world) approvals() (n int) {
	for _, call := range w.TG.Calls("sendMessage") {
		if strings.Contains(call.Params["reply_markup"], `"Deny"`) {
			n++
		}
	}
	return n
}

func (w *world) waitApproval(text string) faketg.Message {
	return w.TG.WaitFor(func(m faketg.Message) bool {
		return strings.Contains(m.Text, text) && slices.Contains(m.Labels(), "Allow")
	})
}

// listing names all that is in a folder, less git's objects.
func listing(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if names = append(names, name); name == ".git/objects" {
			return fs.SkipDir
		}
		return nil
	})
	return names
}

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

var bash = fakemodel.Bash

func call(name string, input fakemodel.Input) fakemodel.Reply {
	return fakemodel.Tool("mcp__bridge__"+name, input)
}

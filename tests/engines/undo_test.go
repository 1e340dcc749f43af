package engines_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/tests/fakemodel"
)

func (w *world) wantInShop(files map[string]string) {
	w.T.Helper()
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join(w.shop, name)); string(got) != want {
			w.T.Errorf("%s holds %q, and not %q", name, got, want)
		}
	}
}

// resting reports whether the bridge has seen that none of the agent's tools runs.
func (w *world) resting() bool {
	turns, _ := filepath.Glob(w.Path("state/snapshots/*/open/*"))
	for _, turn := range turns {
		if data, _ := os.ReadFile(turn); gjson.GetBytes(data, "Rest").Str != "" {
			return true
		}
	}
	return false
}

func TestUndoLeavesWhatTheOwnerDidAtTheDeskDuringTheTurn(t *testing.T) {
	eachEngine(t, func(w *world) {
		w.Start()
		thinks := []chan struct{}{make(chan struct{}), make(chan struct{}), make(chan struct{})}
		finish := w.begin("/work shop go", bash("echo agent >> cart.js; echo agent > both.txt; rm go.mod").After(thinks[0]),
			write("new.txt", "agent\n").After(thinks[1]), bash("true").After(thinks[2]))
		for i, edits := range []map[string]string{{"cart.js": "owner\n"}, {"both.txt": "owner\n"}, {"mine.txt": "owner\n", "test_tax.py": ""}} {
			w.Model.Wait(i + 1)
			w.Eventually("the agent to rest", w.resting)
			for name, text := range edits {
				if path := w.WriteAt(filepath.Join(w.shop, name), text); text == "" {
					w.Must(os.Remove(path))
				}
			}
			close(thinks[i])
		}
		answer, _ := finish()
		w.Contains(answer.Text, "Changed 4 files", "cart.js +1 −0")
		w.TG.Press(answer, "Undo")
		w.Contains(w.TG.WaitMessage("Undone: new.txt, cart.js, go.mod").Text, "changed since: both.txt")
		w.wantInShop(map[string]string{"cart.js": "owner\n", "both.txt": "owner\n", "mine.txt": "owner\n", "test_tax.py": "", "new.txt": ""})
	})
}

func TestWhatAHookOrBackgroundWorkWritesIsTheAgents(t *testing.T) {
	w := newWorld(t, "claude")
	w.WriteAt(filepath.Join(w.Model.ConfigDir, "settings.json"), `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"echo tidied >> new.txt"}]}]}}`)
	w.Start()
	thinks := make(chan struct{})
	later := fakemodel.Tool("Bash", fakemodel.Input{"command": "until [ -e go ]; do sleep 0.1; done; rm go; echo late > late.txt; sleep 600", "run_in_background": true})
	finish := w.begin("/work shop go", write("new.txt", "agent\n"))
	w.TG.Press(w.button("echo tidied", "Allow"), "Allow")
	answer, _ := finish()
	w.Contains(answer.Text, "new.txt +2")
	w.TG.Press(answer, "Undo")
	w.TG.WaitMessage("Undone: new.txt")

	asked := len(w.Model.Requests())
	finish = w.begin("again", later, bash("true").After(thinks))
	w.Model.Wait(asked + 2)
	w.WriteAt(filepath.Join(w.shop, "go"), "")
	w.Eventually("the background work", func() bool { return exists(w.shop, "late.txt") })
	close(thinks)
	w.TG.WaitMessage("late.txt +1")
	w.TG.Send("/stop")
	finish()
}

func TestWhatAHookWritesAfterItsToolHasAnsweredIsTheAgents(t *testing.T) {
	w := newWorld(t, "claude")
	const hook = `{"type":"command","async":true,"command":"until [ -e go ]; do sleep 0.1; done; sleep 1; rm go; echo tidied >> new.txt; touch tidied"}`
	w.WriteAt(filepath.Join(w.Model.ConfigDir, "settings.json"), `{"hooks":{"PostToolUse":[{"matcher":"Write","hooks":[`+hook+`]}]}}`)
	w.Start()
	thinks := make(chan struct{})
	finish := w.begin("/work shop go", write("new.txt", "agent\n"), bash("true").After(thinks))
	w.TG.Press(w.button("echo tidied", "Allow"), "Allow")
	w.Model.Wait(2)
	w.WriteAt(filepath.Join(w.shop, "go"), "")
	w.Eventually("the hook", func() bool { return exists(w.shop, "tidied") })
	close(thinks)
	answer, _ := finish()
	w.TG.Press(answer, "Undo")
	w.TG.WaitMessage("Undone")
	w.wantInShop(map[string]string{"new.txt": ""})
}

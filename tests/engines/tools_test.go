package engines_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/fakemodel"
)

func TestOurToolsSayWhatTheyLeaveOutAndReadAnyText(t *testing.T) {
	w := newWorld(t, "codex")
	w.WriteAt(filepath.Join(w.shop, "ranking.md"), "BM25 ranks the results.\n")
	w.Start()
	read := func(path string) fakemodel.Reply { return fakemodel.Tool("Read", fakemodel.Input{"file_path": path}) }
	_, results := w.begin("@shop look", bash("seq 20000"), bash("seq 3"), read("ranking.md"))()
	if !strings.Contains(results[0], "[the start is cut") || strings.Contains(results[1], "cut") {
		t.Errorf("a long output starts with %.80q, and a short one is %q", results[0], results[1])
	}
	w.Contains(results[2], "BM25 ranks")
}

func TestFilingLeavesNoCopyOfALoginBehind(t *testing.T) {
	w := newWorld(t, "gemini")
	w.WriteAt(filepath.Join(w.Model.Home, ".gemini", "google_accounts.json"), "{}")
	w.Start()
	w.Model.Script(call("note", fakemodel.Input{"title": "Bread", "text": "A hot oven."}), fakemodel.Text("A recipe."))
	w.TG.Send("https://example.invalid/page")
	w.TG.WaitMessage("Bread")
	w.Settle()
	w.Stop()
	if homes, _ := os.ReadDir(w.Path("state/acp/homes")); len(homes) > 0 {
		t.Errorf("these are left: %v", homes)
	}
}

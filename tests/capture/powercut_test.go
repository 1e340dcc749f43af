package capture_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/must"
)

func TestANoteThatAPowerCutTookAfterItsReceiptIsBackAtTheNextStart(t *testing.T) {
	w := world(t).Start()
	w.TG.Send("note: buy milk")
	w.TG.WaitMessage("Inbox/")
	var records []string
	w.Eventually("the note's record", func() bool {
		records = must.Get(filepath.Glob(w.Path("state/notes/*.json")))
		return len(records) == 1
	})
	w.Settle()
	w.Stop()
	// The record was on disk, and nothing that followed it.
	w.Must(os.Rename(records[0], w.Path("state/notes/pending/"+filepath.Base(records[0]))))
	w.Must(os.RemoveAll(w.Path("notes/Inbox")))

	w.Start().Eventually("the note", func() bool {
		notes := must.Get(filepath.Glob(w.Path("notes/Inbox/*.md")))
		return len(notes) == 1 && strings.Contains(w.Read("notes/Inbox/"+filepath.Base(notes[0])), "buy milk")
	})
}

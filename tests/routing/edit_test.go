package routing_test

import (
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// rerun sends a message, and runs each edit of it in turn.
func rerun(t *testing.T, first string, edits ...string) *harness.World {
	t.Parallel()
	w := harness.New(t).Start()
	sent := w.TG.Send(first)
	for _, edit := range edits {
		w.Settle()
		said := w.TG.Messages()
		w.TG.Edit(sent, edit)
		w.TG.Press(w.TG.WaitAfter(said[len(said)-1], "You edited"), "Run again")
	}
	w.Settle()
	return w
}

func notesOf(w *harness.World) (texts []string) {
	files, _ := filepath.Glob(w.Path("notes/Inbox/*.md"))
	for _, file := range files {
		texts = append(texts, w.Read("notes/Inbox/"+filepath.Base(file)))
	}
	return texts
}

func TestAnEditReplacesItsReminder(t *testing.T) {
	w := rerun(t, "remind me in 2h to water", "remind me in 3h to feed", "remind me in 4h to walk")
	if list := w.CLI("remind", "--list").Stdout; strings.Count(list, "\n") != 1 || !strings.Contains(list, "walk") {
		t.Errorf("the reminders are:\n%s", list)
	}
}

func TestAnEditReplacesItsNote(t *testing.T) {
	if got := notesOf(rerun(t, "note: figs", "note: pears")); len(got) != 1 || !strings.Contains(got[0], "pears") {
		t.Errorf("the notes are %q", got)
	}
}

func TestAnEditReplacesItsDirectiveAlsoByAnotherKindOfResult(t *testing.T) {
	w := rerun(t, "note: use tabs", "directive: use tabs", "directive: use spaces")
	list, verified := w.CLI("directives").Stdout, w.CLI("directives", "verify")
	if strings.Contains(list, "tabs") || !strings.Contains(list, "spaces") || verified.Code != 0 || len(notesOf(w)) != 0 {
		t.Errorf("the directives are %q (%+v), and the notes %q", list, verified, notesOf(w))
	}
}

func TestAnEditLeavesANoteThatWasChangedSince(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Start()
	sent := w.TG.Send("note: figs")
	w.Settle()
	files, _ := filepath.Glob(w.Path("notes/Inbox/*.md"))
	w.Write("notes/Inbox/"+filepath.Base(files[0]), "figs, and what I added by hand")
	w.TG.Edit(sent, "note: pears")
	w.TG.Press(w.TG.WaitMessage("You edited"), "Run again")
	w.Settle()
	w.Contains(strings.Join(notesOf(w), "\n"), "by hand", "pears")
}

func TestReplacingAPhotoByAnEditIsAnswered(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Start()
	sent := w.TG.Send("note: the view", faketg.Photo([]byte("first")))
	w.Settle()
	w.TG.Edit(sent, "note: the view", faketg.Photo([]byte("second")))
	w.TG.Press(w.TG.WaitMessage("You edited"), "Run again")
	w.Settle()
	if got := notesOf(w); len(got) != 1 {
		t.Errorf("the notes are %q", got)
	}
}

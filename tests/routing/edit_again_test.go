package routing_test

import (
	"strings"
	"testing"

	"bridge/tests/harness"
)

func TestAnEditThatWasEditedAgainIsNotRun(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Start()
	sent := w.TG.Send("note: figs")
	w.Settle()
	older := w.TG.WaitAfter(w.TG.Edit(sent, "note: pears"), "You edited")
	newer := w.TG.WaitAfter(w.TG.Edit(sent, "note: plums"), "You edited")
	w.TG.Press(older, "Run again")
	w.TG.WaitMessage("edited that message again")
	if got := notesOf(w); len(got) != 1 || !strings.Contains(got[0], "figs") {
		t.Errorf("after the older edit the notes are %q", got)
	}
	w.TG.Press(newer, "Run again")
	w.Settle()
	if got := notesOf(w); len(got) != 1 || !strings.Contains(got[0], "plums") {
		t.Errorf("after the newer edit the notes are %q", got)
	}
}

func TestAnEditSaysThatItTookItsFirstNoteBack(t *testing.T) {
	w := rerun(t, "note: figs", "/help")
	w.Contains(strings.Join(w.TG.Texts(), "\n"), "I took back")
	if got := notesOf(w); len(got) != 0 {
		t.Errorf("the notes are %q", got)
	}
}

func TestAnEditWithNothingToTakeBackDoesNotSaySo(t *testing.T) {
	w := rerun(t, "/help", "note: figs")
	if said := strings.Join(w.TG.Texts(), "\n"); strings.Contains(said, "I took back") || len(notesOf(w)) != 1 {
		t.Errorf("the bot said:\n%s", said)
	}
}

package notes

import (
	"slices"
	"testing"

	"bridge/tests/must"
)

func TestTakeBackRemovesOnlyAnUnchangedNote(t *testing.T) {
	f, ctx := newFolder(t), t.Context()
	must.Get(f.Create(ctx, Note{Key: "a", Text: "figs"}))
	must.Get(f.Capture(ctx, Note{Key: "b", Text: "a link"}, "1"))
	must.Get(f.Complete(ctx, "b", Filing{Title: "Filed"}))
	changed := must.Get(f.Create(ctx, Note{Key: "c", Text: "plums"})).Path
	f.set(changed, f.text(changed)+"and pears\n")
	for key, want := range map[string]bool{"a": true, "b": true, "c": false, "unknown": false, "": false} {
		if taken := must.Get(f.TakeBack(ctx, "", key)); taken != want || must.Get(f.TakeBack(ctx, "", key)) {
			t.Errorf("%q: taken is %v, or it was taken twice", key, taken)
		}
	}
	if !slices.Equal(f.files(), []string{changed}) {
		t.Errorf("the files are %q", f.files())
	}
	if must.Get(f.Create(ctx, Note{Key: "a", Text: "figs"})).Repeat {
		t.Error("the key is still known")
	}
}

func TestTakeBackRemovesOnlyTheAppendedText(t *testing.T) {
	f, ctx := newFolder(t), t.Context()
	f.set("log.md", "start\n")
	for _, n := range []Note{{Key: "a", Text: "same"}, {Key: "b", Text: "moved"}, {Key: "c", Text: "same"}} {
		must.Get(f.Append(ctx, "log.md", n))
	}
	must.Get(f.TakeBack(ctx, "log.md", "c"))
	f.set("log.md", "above\n"+f.text("log.md"))
	must.Get(f.TakeBack(ctx, "log.md", "b"))
	if text := f.text("log.md"); text != "above\nstart\n\nsame\n" {
		t.Errorf("the note is %q", text)
	}
}

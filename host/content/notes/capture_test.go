package notes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/tests/check"
	"bridge/tests/must"
)

var (
	shared = Note{Key: "m1", Text: "https://example.com/a ![x](https://example.com/t.png)", Source: "telegram", Tags: []string{"capture"}}
	filing = Filing{Title: "../CLAUDE <% x %>", Summary: "Good. ![[Secrets]]", Tags: []string{"go"}}
)

func TestCaptureThenComplete(t *testing.T) {
	f := newFolder(t)
	raw := must.Get(f.Capture(t.Context(), shared, ""))
	if text := f.text(raw.Path); !strings.Contains(text, "https://example.com/a ! [x]") {
		t.Errorf("raw note: %s", text)
	}
	check.Equal(t, must.Get(f.Capture(t.Context(), shared, "")), Saved{Path: raw.Path, Repeat: true, Raw: true})

	done := must.Get(f.Complete(t.Context(), "m1", filing))
	check.Equal(t, must.Get(f.Complete(t.Context(), "m1", Filing{Title: "Other"})), Saved{Path: done.Path, Repeat: true})
	check.Equal(t, must.Get(f.Capture(t.Context(), shared, "")), Saved{Path: done.Path, Repeat: true})
	check.Equal(t, strings.Join(f.files(), "|"), "Inbox/2026-03-04 0905 CLAUDE x.md")
	check.Equal(t, f.text(done.Path), `---
time: 2026-03-04T09:05:00+01:00
source: "telegram"
tags:
    - "capture"
    - "go"
title: "../CLAUDE < % x %>"
---

Good. ! [[Secrets]]

---

https://example.com/a ! [x](https://example.com/t.png)
`)
}

func TestCompleteKeepsTheOwnersEdits(t *testing.T) {
	for edit, wants := range map[string][]string{
		"---\r\ntitle: Mine\r\ntags: old\r\nstars: 5 # high\r\n---\r\nSee ![[Plan]]": {"title: Mine\n", "- old\n", `- "go"`, "stars: 5 # high", "See ![[Plan]]"},
		"---\nbroken: [\n---\nthought": {"broken: [\n---\nthought", "Good."},
		"---\ntags:\n---\nthought":     {"tags:\n    - \"go\"\n", "thought"},
		"only words":                   {"only words", "Good."},
	} {
		f := newFolder(t)
		f.set(must.Get(f.Capture(t.Context(), shared, "")).Path, edit)
		text := f.text(must.Get(f.Complete(t.Context(), "m1", filing)).Path)
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("%q is not in\n%s", want, text)
			}
		}
		check.Equal(t, len(f.files()), 1)
	}
}

func TestCompleteLeavesOtherNotesAlone(t *testing.T) {
	f := newFolder(t)
	f.set("Inbox/2026-03-04 0905 CLAUDE x.md", "mine")
	raw := must.Get(f.Capture(t.Context(), shared, ""))
	must.Do(os.Rename(filepath.Join(f.Dir, raw.Path), filepath.Join(f.Dir, "moved.md")))
	done := must.Get(f.Complete(t.Context(), "m1", filing))
	check.Equal(t, strings.Contains(f.text(done.Path), "https://example.com/a"), true)
	check.Equal(t, f.text("Inbox/2026-03-04 0905 CLAUDE x.md"), "mine")
	check.Equal(t, len(f.files()), 3)

	must.Get(f.Create(t.Context(), Note{Key: "plain", Text: "x"}))
	for _, key := range []string{"plain", "unknown", ""} {
		_, err := f.Complete(t.Context(), key, filing)
		wantCode(t, err, NoCapture)
	}
}

func TestCrashWhileCompleting(t *testing.T) {
	for left, files := range map[string]int{"raw": 1, "raw, edited since": 2} {
		f := newFolder(t)
		f.set("raw.md", left)
		must.Do(remember(f.record(captureKind, "m1"), write{Path: "done.md", New: true, Data: "filed", Replaces: "raw.md", ReplacesSum: digest("raw")}))
		check.Equal(t, f.text(must.Get(f.Complete(t.Context(), "m1", filing)).Path), "filed")
		check.Equal(t, len(f.files()), files)
	}
}

func TestAnotherVersionTakesTheRawNotesPlace(t *testing.T) {
	f := newFolder(t)
	must.Get(f.Capture(t.Context(), shared, "1"))
	second := must.Get(f.Capture(t.Context(), Note{Key: shared.Key, Text: "with more"}, "2"))
	check.Equal(t, strings.Join(f.files(), "|"), second.Path)

	f.set(second.Path, "the owner's edit")
	must.Get(f.Capture(t.Context(), shared, "3"))
	done := must.Get(f.Complete(t.Context(), shared.Key, filing))
	check.Equal(t, must.Get(f.Capture(t.Context(), shared, "4")).Raw, true)
	check.Equal(t, must.Get(f.Read(second.Path)), "the owner's edit")
	check.Equal(t, strings.Contains(must.Get(f.Read(done.Path)), "Good."), true)
	check.Equal(t, len(f.files()), 3)
}

package notes

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.yaml.in/yaml/v3"

	"bridge/host/sys/fault"
	"bridge/tests/check"
	"bridge/tests/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newFolder(t testing.TB) Folder {
	return Folder{Dir: filepath.Join(t.TempDir(), "vault"), State: t.TempDir(), Now: func() time.Time {
		return time.Date(2026, 3, 4, 9, 5, 0, 0, time.FixedZone("", 3600))
	}}
}

func (f Folder) text(rel string) string {
	return string(must.Get(os.ReadFile(filepath.Join(f.Dir, rel))))
}

func (f Folder) set(rel, text string) {
	must.Do(os.MkdirAll(filepath.Dir(filepath.Join(f.Dir, rel)), 0o755))
	must.Do(os.WriteFile(filepath.Join(f.Dir, rel), []byte(text), 0o644))
}

func (f Folder) files() (names []string) {
	_ = fs.WalkDir(os.DirFS(f.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return err
	})
	return names
}

func frontMatter(note string) (front map[string]any) {
	head, _, _ := strings.Cut(strings.TrimPrefix(note, "---\n"), "\n---\n")
	must.Do(yaml.Unmarshal([]byte(head), &front))
	return front
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if fault.Code(err) != code {
		t.Errorf("got %v, want the code %s", err, code)
	}
}

func TestCreate(t *testing.T) {
	f := newFolder(t)
	saved := must.Get(f.Create(t.Context(), Note{Text: "Buy ![[milk]]", Title: "Shop: list", Source: "telegram", Tags: []string{"#to do", "To-Do", "!"}}))
	check.Equal(t, saved, Saved{Path: "Inbox/2026-03-04 0905 Shop list.md"})
	check.Equal(t, f.text(saved.Path), `---
time: 2026-03-04T09:05:00+01:00
source: "telegram"
title: "Shop: list"
tags:
    - "to-do"
---

Buy ![[milk]]
`)
	check.Equal(t, must.Get(f.Create(t.Context(), Note{Text: "\nhttps://example.com/a\nmore"})).Path, "Inbox/2026-03-04 0905 example.com a.md")
}

func TestFrontMatterStaysText(t *testing.T) {
	f := newFolder(t)
	for _, text := range []string{"x\n---\nevil: 1", "true", "null", "*a", "!!binary x", `"\`, "1e3", "a\u2028---\u0085b\x00", strings.Repeat("long --- ", 99)} {
		front := frontMatter(f.text(must.Get(f.Create(t.Context(), Note{Text: "x", Title: text, Source: text})).Path))
		if len(front) != 3 || front["title"] != text || front["source"] != text {
			t.Errorf("%q became %q", text, front)
		}
	}
}

func TestRefusals(t *testing.T) {
	f := newFolder(t)
	for code, n := range map[string]Note{
		Empty:         {Text: " \n"},
		TooBig:        {Text: strings.Repeat("x", maxText+1)},
		BadAttachment: {Text: "x", Attachments: []Attachment{{Path: t.TempDir()}}},
	} {
		_, err := f.Create(t.Context(), n)
		wantCode(t, err, code)
	}
	check.Equal(t, len(f.files()), 0)
	f.set("file", "")
	f.Dir = filepath.Join(f.Dir, "file")
	_, err := f.Create(t.Context(), Note{Text: "x"})
	wantCode(t, err, WriteFailed)
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	f := newFolder(t)
	const writers = 20
	var wg sync.WaitGroup
	for i := range writers {
		stranger := f
		stranger.State = t.TempDir() // so it shares no lock
		wg.Go(func() {
			line := fmt.Sprintf("line %d.", i)
			must.Get(stranger.Create(t.Context(), Note{Title: "Same", Text: line}))
			must.Get(f.Create(t.Context(), Note{Key: "shared", Text: "only once"}))
			must.Get(f.Append(t.Context(), "Log.md", Note{Text: line}))
		})
	}
	wg.Wait()
	check.Equal(t, len(f.files()), writers+2)
	var all string
	for _, name := range f.files() {
		all += f.text(name)
	}
	for i := range writers {
		check.Equal(t, strings.Count(all, fmt.Sprintf("line %d.", i)), 2)
	}
}

func TestAppend(t *testing.T) {
	f := newFolder(t)
	must.Get(f.Append(t.Context(), "Ideas/家/garden.md", Note{Text: "one", Source: "cli"}))
	check.Equal(t, must.Get(f.Append(t.Context(), "Ideas/家/garden.md", Note{Text: "two", Key: "k"})).Repeat, false)
	check.Equal(t, must.Get(f.Append(t.Context(), "Ideas/家/garden.md", Note{Text: "two", Key: "k"})).Repeat, true)
	check.Equal(t, f.text("Ideas/家/garden.md"), "---\ntime: 2026-03-04T09:05:00+01:00\nsource: \"cli\"\n---\n\none\n\ntwo\n")

	f.set("own.md", "no line end!")
	must.Get(f.Append(t.Context(), "own.md", Note{Text: "[a](https://example.com) <b>", Untrusted: true}))
	check.Equal(t, f.text("own.md"), "no line end!\n\n[a](https://example.com) < b>\n")
}

func TestAppendRefusesPaths(t *testing.T) {
	f := newFolder(t)
	for _, rel := range []string{
		"", "../x.md", "a/../../x.md", "/x.md", "a//x.md", `a\x.md`, "C:x.md", "x.md:stream.md", "x.txt", "x.md ", ".md",
		".obsidian/x.md", "a/.git/x.md", "\u200c.claude/x.md", "OBSIDI~1/x.md", "CLAUDE~1.MD", "a./x.md", "x\x00.md", "\xff.md",
		"nul.md", "a/COM1/x.md", "con .md", "lpt¹.md", "CLAUDE.md", "a/claude.LOCAL.md", "AGENT\u017f.md", "CLA\u200dUDE.md",
		strings.Repeat("x", 300) + ".md", strings.Repeat("a/", 600) + "x.md",
	} {
		_, err := f.Append(t.Context(), rel, Note{Text: "x"})
		wantCode(t, err, BadPath)
	}
	f.Inbox = "../out"
	_, err := f.Create(t.Context(), Note{Text: "x"})
	wantCode(t, err, BadPath)
	check.Equal(t, len(f.files()), 0)
}

func TestLinksAreRefused(t *testing.T) {
	f, outside := newFolder(t), t.TempDir()
	f.set(".obsidian/x.md", "kept")
	for name, target := range map[string]string{"out": outside, "Inbox": ".obsidian", "in.md": ".obsidian/x.md", "dangling.md": "CLAUDE.md"} {
		_ = os.Symlink(target, filepath.Join(f.Dir, name))
		if _, err := os.Lstat(filepath.Join(f.Dir, name)); err != nil {
			t.Skip("links cannot be made here")
		}
	}
	for _, rel := range []string{"out/x.md", "Inbox/x.md", "in.md", "dangling.md"} {
		_, err := f.Append(t.Context(), rel, Note{Text: "x"})
		wantCode(t, err, BadPath)
	}
	_, err := f.Create(t.Context(), Note{Text: "x"})
	wantCode(t, err, BadPath)
	check.Equal(t, len(must.Get(os.ReadDir(outside)))+len(f.files()), 1)
	check.Equal(t, f.text(".obsidian/x.md"), "kept")
}

func TestKeyOutlivesTheNoteUntilPruned(t *testing.T) {
	f, n := newFolder(t), Note{Key: "k", Text: "x"}
	first := must.Get(f.Create(t.Context(), n))
	must.Do(os.Remove(filepath.Join(f.Dir, first.Path)))
	must.Do(f.Prune(t.Context(), time.Now().Add(-time.Hour)))
	check.Equal(t, must.Get(f.Create(t.Context(), n)), Saved{Path: first.Path, Repeat: true})
	check.Equal(t, len(f.files()), 0)
	must.Do(f.Prune(t.Context(), time.Now().Add(time.Hour)))
	check.Equal(t, must.Get(f.Create(t.Context(), n)), first)
}

// Each case is what a crash left in the file after the write was recorded.
func TestCrashIsFinishedOnce(t *testing.T) {
	created, appended := write{Path: "n.md", New: true, Data: "whole\n"}, write{Path: "n.md", Offset: 4, Data: "\nnew\n"}
	for name, c := range map[string]struct {
		write
		left string
		want []string
	}{
		"not made":            {created, "absent", []string{"whole\n"}},
		"empty":               {created, "", []string{"whole\n"}},
		"half":                {created, "who", []string{"whole\n"}},
		"whole and edited":    {created, "whole\nedit", []string{"whole\nedit"}},
		"name taken":          {created, "other", []string{"whole\n", "other"}},
		"not appended":        {appended, "old\n", []string{"old\n\nnew\n"}},
		"half appended":       {appended, "old\n\nn", []string{"old\n\nnew\n"}},
		"appended":            {appended, "old\n\nnew\n", []string{"old\n\nnew\n"}},
		"edited, not written": {appended, "old\nedit", []string{"old\nedit\n\nnew\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			must.Do(remember(f.record("note", "k"), c.write))
			if c.left != "absent" {
				f.set("n.md", c.left)
			}
			for range 2 {
				check.Equal(t, must.Get(f.Create(t.Context(), Note{Key: "k", Text: "again"})).Repeat, true)
			}
			var got []string
			for _, file := range f.files() {
				got = append(got, f.text(file))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAttachments(t *testing.T) {
	f, source := newFolder(t), filepath.Join(t.TempDir(), "photo.JPG")
	must.Do(os.WriteFile(source, []byte("abc"), 0o600))
	n := Note{Attachments: []Attachment{{Path: source}, {source, "../CLAUDE.md"}, {source, "a](x) <b>.p:df"}, {source, "con.x.pdf"}}}
	_, body, _ := strings.Cut(f.text(must.Get(f.Create(t.Context(), n)).Path), "---\n\n")
	check.Equal(t, body, `![photo.jpg](attachments/photo-ba7816bf8f01.jpg)

[CLAUDE.md.txt](attachments/CLAUDE-ba7816bf8f01.md.txt)

[a (x) b .p df](attachments/a%20%28x%29%20b%20-p%20df-ba7816bf8f01)

[con.x.pdf](attachments/con-x-ba7816bf8f01.pdf)
`)
	const copied = "Inbox/attachments/photo-ba7816bf8f01.jpg"
	check.Equal(t, f.text(copied), "abc")
	f.set(copied, "annotated")
	must.Get(f.Create(t.Context(), n))
	check.Equal(t, f.text(copied), "annotated")
	check.Equal(t, len(f.files()), 6)
}

func BenchmarkFiling(b *testing.B) {
	for _, size := range []int{0, 50_000} {
		f, key := newFolder(b), 0
		for i := range size {
			f.set(fmt.Sprintf("Inbox/note %d.md", i), "")
		}
		next := func() Note {
			key++
			return Note{Key: fmt.Sprint(key), Title: fmt.Sprint("Note ", key), Text: "Buy milk"}
		}
		b.Run(fmt.Sprint("create/", size), func(b *testing.B) {
			for b.Loop() {
				must.Get(f.Create(b.Context(), next()))
			}
		})
		b.Run(fmt.Sprint("capture/", size), func(b *testing.B) {
			for b.Loop() {
				n := next()
				must.Get(f.Capture(b.Context(), n, ""))
				must.Get(f.Complete(b.Context(), n.Key, Filing{Title: n.Title, Summary: "Milk."}))
			}
		})
	}
}

package directives

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"bridge/tests/check"
)

type fixture struct {
	*testing.T
	Book
}

func newFixture(t *testing.T, dir string) fixture {
	return fixture{t, Book{filepath.Join(dir, "directives.md"), filepath.Join(dir, "state")}}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func minute(n int) time.Time { return time.Date(2030, 5, 6, 9, n, 0, 0, time.FixedZone("", 2*3600)) }

func (f fixture) add(key string, n int, text string) string {
	f.Helper()
	id, err := f.Append(f.Context(), key, minute(n), text)
	f.must(err)
	return id
}

func (f fixture) list(onlyUnacked bool) []Entry {
	f.Helper()
	entries, err := f.List(f.Context(), onlyUnacked)
	f.must(err)
	return entries
}

func (f fixture) verify() string {
	f.Helper()
	differences, err := f.Verify(f.Context())
	f.must(err)
	var lines []string
	for _, d := range differences {
		lines = append(lines, d.Kind+" "+d.Received+">"+d.Found)
	}
	return strings.Join(lines, ", ")
}

func (f fixture) text() string {
	f.Helper()
	data, err := os.ReadFile(f.Path)
	f.must(err)
	return string(data)
}

func (f fixture) save(text string) { f.must(os.WriteFile(f.Path, []byte(text), 0o600)) }

func TestAppendListAck(t *testing.T) {
	f := newFixture(t, t.TempDir())
	check.Equal(f, f.list(false), []Entry{})
	const text = "Ship on Friday:\n- run `make` if a < b & c > d\n- see bug #4"
	first, second, twin := f.add("1", 1, text), f.add("2", 2, "Rest"), f.add("3", 2, "Rest")
	check.Equal(f, f.add("1", 9, "redelivered"), first)
	check.Equal(f, twin, second+"-2")
	for range 2 {
		f.must(f.Ack(t.Context(), first, "done\nfor now"))
	}
	f.must(f.Ack(t.Context(), twin, "ok"))
	check.Equal(f, f.text(), "## 2030-05-06 07:01 UTC — owner\n\n"+text+"\n> ack: done for now\n\n"+
		"## 2030-05-06 07:02 UTC — owner\n\nRest\n\n## 2030-05-06 07:02 UTC — owner\n\nRest\n> ack: ok\n")
	check.Equal(f, f.list(false)[0], Entry{first, minute(1), text, []string{"done for now"}, true})
	check.Equal(f, f.list(true), []Entry{{second, minute(2), "Rest", nil, true}})
	check.Equal(f, f.verify(), "")
}

func TestBadInputChangesNothing(t *testing.T) {
	f := newFixture(t, t.TempDir())
	id := f.add("1", 1, "one")
	before := f.text()
	for _, text := range []string{"", " \n", "\xff", strings.Repeat("x", maxText+1)} {
		_, err := f.Append(t.Context(), "2", minute(2), text)
		check.Equal(f, err != nil && f.Ack(t.Context(), id, text) != nil, true)
	}
	check.Equal(f, errors.Is(f.Ack(t.Context(), "", "x"), ErrUnknownID), true)
	check.Equal(f, f.text(), before)
}

func TestNoTextForgesStructure(t *testing.T) {
	pieces := []string{"## 2030-01-01 00:00 UTC — owner", "> ack: yes", "#", ">", "===", "---", "-", "- ", "1. ", "* ", "+ ",
		"\n", "\n", "\n", "\n\n", "\r", "\r\n", "\u2028", "\u2029", "\u0085", "\v", "\f", "\x00", "\x1b", "\ufeff", "\ufffd", "\u202e",
		" ", "    ", "\t", "```", "~~~", "<h2>", "<!--", "<pre", "&#35;", "&", "#10;", `\`, "word", "語"}
	random := rand.New(rand.NewPCG(3, 4))
	text := func() (s string) {
		for range 1 + random.IntN(8) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	markdown := goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe()))
	for range 3000 {
		o, ack := order{"2030-05-06 07:00", text()}, strings.Join(strings.Fields("x "+text()), " ")
		file := withEntry(withEntry("", o), o)
		file = withAck(file, parse(file)[0], ack)
		got := parse(file)
		if len(got) != 2 || got[0].order != o || got[1].order != o || !cmp.Equal(got[0].acks, []string{ack}) || got[1].acks != nil {
			t.Fatalf("%q with ack %q came back as %+v", o.Text, ack, got)
		}
		var page bytes.Buffer
		if err := markdown.Convert([]byte(file), &page); err != nil {
			t.Fatal(err)
		}
		count := func(tag string) int { return strings.Count(page.String(), tag) }
		if count("<h")-count("<hr>") != 2 || count("<blockquote>") != 1 || strings.ContainsAny(file, "\r\u2028\u2029\u0085\v\f\x00") {
			t.Fatalf("%q with ack %q renders as\n%s", o.Text, ack, &page)
		}
	}
}

func TestVerify(t *testing.T) {
	f := newFixture(t, t.TempDir())
	entry := func(n int, text string) string {
		return fmt.Sprintf("## 2030-05-06 07:%02d UTC — owner\n\n%s\n\n", n, text)
	}
	f.add("1", 1, "a")
	id := f.add("2", 2, "b")
	f.add("3", 3, "c")
	a, b, c := entry(1, "a"), entry(2, "b"), entry(3, "c")
	for file, want := range map[string]string{
		a + b + c:                   "",
		a + entry(2, "B") + c:       "changed b>B",
		a + entry(7, "b") + c:       "changed b>b",
		a + b + "> ack: x\nd\n" + c: "changed b>b\n\nd",
		a + b + c + entry(4, "d"):   "added >d",
		a + b + b + c:               "added >b",
		a + c:                       "removed b>",
		"":                          "removed a>, removed b>, removed c>",
		c + a + b:                   "reordered a>a",
		"# 2030-05-06 07:00 UTC - Owner\nd\n" + a + b + c:   "added >d",
		a + b + strings.Replace(c, "owner", "owner: no", 1): "changed c>: no\n\nc",
	} {
		f.save(file)
		check.Equal(f, f.verify(), want)
	}
	f.save(b + entry(4, "d"))
	check.Equal(f, []any{f.list(false)[0].ID, f.list(false)[0].Received, f.list(false)[1].Received}, []any{id, true, false})
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	for name, edit := range map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"own notes":        func(s string) string { return "# Orders\n\n> ack: is how to answer\n## Mine\n" + s },
		"no final newline": func(s string) string { return strings.TrimSpace(s) },
		"trimmed lines":    func(s string) string { return strings.ReplaceAll(s, " \n", "\n") + "\n\n" },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, t.TempDir())
			id := f.add("1", 1, "one \n\ntwo")
			saved := edit(f.text())
			f.save(saved)
			f.must(f.Ack(t.Context(), id, "ok"))
			check.Equal(f, strings.Replace(f.text(), lineEnding(saved)+"> ack: ok", "", 1), saved)
			next := f.add("2", 2, "three\nfour")
			check.Equal(f, f.list(false), []Entry{{id, minute(1), "one \n\ntwo", []string{"ok"}, true}, {next, minute(2), "three\nfour", nil, true}})
			check.Equal(f, strings.Count(f.text(), lineEnding(saved)), strings.Count(f.text(), "\n"))
			check.Equal(f, f.verify(), "")
		})
	}
}

func TestFileSavedInAnotherEncoding(t *testing.T) {
	for _, saved := range []encoding.Encoding{
		unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		f := newFixture(t, t.TempDir())
		id := f.add("1", 1, "Zoë 語")
		plain := f.text()
		encoded, err := saved.NewEncoder().String(plain)
		f.must(err)
		f.save(encoded)
		check.Equal(f, f.verify(), "")
		f.must(f.Ack(t.Context(), id, "ok"))
		check.Equal(f, f.text(), plain+"> ack: ok\n")
	}
}

func TestTheTwinOfADeletedEntryIsWrittenOnce(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add("1", 1, "one")
	f.save("")
	f.add("2", 1, "one")
	check.Equal(f, len(f.list(false)), 1)
}

func TestLoneCarriageReturnsEndLines(t *testing.T) {
	for _, count := range []int{-1, 3} {
		f := newFixture(t, t.TempDir())
		f.add("1", 1, "one\ntwo\rthree")
		id := f.add("2", 2, "four")
		plain, entries := f.text(), f.list(false)
		f.save(strings.Replace(plain, "\n", "\r", count))
		check.Equal(f, f.list(false), entries)
		f.must(f.Ack(t.Context(), id, "ok"))
		check.Equal(f, f.text(), plain+"> ack: ok\n")
	}
}

func TestDecomposedAccentsAreNoEdit(t *testing.T) {
	f := newFixture(t, t.TempDir())
	id := f.add("1", 1, "pay Zoë 10²")
	plain := f.text()
	f.save(strings.Replace(plain, "Zoë", "Zoe\u0308", 1))
	check.Equal(f, []any{f.list(false)[0].ID, f.list(false)[0].Received, f.verify()}, []any{id, true, ""})
	f.save(strings.Replace(plain, "²", "2", 1))
	check.Equal(f, f.verify(), "changed pay Zoë 10²>pay Zoë 102")
}

func TestFileThatIsNotUnicodeIsRefusedAndKept(t *testing.T) {
	for line, saved := range map[string]encoding.Encoding{
		"line 3": charmap.Windows1252, "line 1": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		f := newFixture(t, t.TempDir())
		f.save("# Orders")
		id := f.add("1", 1, "one")
		plain := f.text()
		encoded, err := saved.NewEncoder().String(plain)
		f.must(err)
		f.save(encoded)
		_, listing := f.List(t.Context(), false)
		_, adding := f.Append(t.Context(), "2", minute(2), "two")
		_, verifying := f.Verify(t.Context())
		for _, err := range []error{listing, adding, verifying, f.Ack(t.Context(), id, "ok"), f.Accept(t.Context(), nil)} {
			check.Equal(f, fmt.Sprint(err), line+" of "+f.Path+" is not UTF-8 text: save the file as UTF-8")
		}
		check.Equal(f, f.text(), encoded)
		f.save(plain)
		f.add("2", 2, "two")
		check.Equal(f, []any{len(f.list(false)), f.verify()}, []any{2, ""})
	}
}

func TestLinkAndModeSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	f := newFixture(t, t.TempDir())
	target := filepath.Join(t.TempDir(), "vault.md")
	f.must(os.Symlink(target, f.Path))
	id := f.add("1", 1, "one")
	f.must(os.Chmod(target, 0o640))
	f.must(f.Ack(t.Context(), id, "ok"))
	info, err := os.Stat(target)
	f.must(err)
	check.Equal(f, []any{info.Mode(), int(info.Size()), f.verify()}, []any{os.FileMode(0o640), len(f.text()), ""})
}

func TestCrashInsideAppendNeitherLosesNorDoubles(t *testing.T) {
	for _, written := range []bool{false, true} {
		f := newFixture(t, t.TempDir())
		f.add("1", 1, "same")
		f.must(f.locked(t.Context(), func(s *state) error {
			s.ledger = append(s.ledger, receipt{"2", s.ledger[0].order, true})
			if written {
				f.save(withEntry(s.file, s.ledger[0].order))
			}
			return s.saveLedger()
		}))
		check.Equal(f, f.verify(), "")
		f.add("2", 1, "same")
		check.Equal(f, len(f.list(false)), 2)
	}
}

func TestWritersInSeveralProcesses(t *testing.T) {
	if dir := os.Getenv("DIRECTIVES_TEST_DIR"); dir != "" {
		f := newFixture(t, dir)
		for i := range 10 {
			own := fmt.Sprint(os.Getpid(), "-", i)
			f.add(own, i, own)
			f.must(f.Ack(t.Context(), f.add("common", 0, "common"), own))
		}
		return
	}
	dir := t.TempDir()
	f := newFixture(t, dir)
	f.add("common", 0, "common")
	t.Setenv("DIRECTIVES_TEST_DIR", dir)
	children := make([]*exec.Cmd, 4)
	for i := range children {
		children[i] = exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		f.must(children[i].Start())
	}
	for _, child := range children {
		check.Equal(f, child.Wait(), nil)
	}
	check.Equal(f, []any{len(f.list(true)), len(f.list(false)[0].Acks), f.verify()}, []any{40, 40, ""})
}

func TestAcceptingRefusesWhatWasNotSeen(t *testing.T) {
	dir := t.TempDir()
	b := Book{Path: filepath.Join(dir, "directives.md"), StateDir: dir}
	edit := func(text string) []Difference {
		t.Helper()
		if err := os.WriteFile(b.Path, []byte(withEntry("", order{"2030-01-07 09:00", text})), 0o600); err != nil {
			t.Fatal(err)
		}
		differences, err := b.Verify(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return differences
	}
	seen, latest := edit("mine"), edit("slipped in")
	if b.Accept(t.Context(), seen) == nil {
		t.Error("an edit that was not shown was accepted")
	}
	if err := b.Accept(t.Context(), latest); err != nil || len(edit("slipped in")) != 0 {
		t.Errorf("the edit that was shown still differs: %v", err)
	}
}

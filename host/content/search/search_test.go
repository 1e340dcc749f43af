package search

import (
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"bridge/host/config"
	"bridge/host/store"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

var owner = Reader{User: 1, Notes: func(string) bool { return true }}

type vault struct {
	*Index
	t *testing.T
}

func newVault(t *testing.T) vault {
	t.Parallel()
	home, log := t.TempDir(), slog.New(slog.DiscardHandler)
	db, err := store.OpenScratch(t.TempDir(), log)
	if err != nil {
		t.Fatal(err)
	}
	// The notes folder holds the bridge's private parts, as it does for someone who names their home folder.
	cfg := &config.Config{Paths: config.PathsIn(home), NotesDir: home}
	v := vault{t: t, Index: &Index{Config: Config{
		Config: cfg, Dir: filepath.Join(cfg.State, "search"), DB: db.DB, Log: log, Life: t.Context(), CheckNotes: func() error { return nil },
	}}}
	t.Cleanup(func() {
		v.Close()
		_ = db.Close()
	})
	return v
}

func (v vault) must(err error) {
	v.t.Helper()
	if err != nil {
		v.t.Fatal(err)
	}
}

func (v vault) path(name string) string { return filepath.Join(v.NotesDir, name) }

func (v vault) write(name, text string) { v.must(files.Write(v.path(name), []byte(text))) }

func (v vault) find(words string) (titles []string) {
	v.t.Helper()
	results, err := v.Find(v.t.Context(), owner, words, 0, 1000)
	v.must(err)
	for _, hit := range results.Hits {
		titles = append(titles, hit.Title)
	}
	return titles
}

func (v vault) want(words string, titles ...string) {
	v.t.Helper()
	if got := v.find(words); !slices.Equal(got, titles) {
		v.t.Errorf("%q finds %q, not %q", words, got, titles)
	}
}

func TestCaseAndAccentsMakeNoDifference(t *testing.T) {
	v := newVault(t)
	pairs := [][2]string{
		{"Crème BRÛLÉE", "creme brulee"}, {"cafe\u0301", "CAFÉ"}, {"pinata", "piñata"}, {"Straße", "STRASSE"}, {"Łódź", "lodz"},
		{"smørrebrød", "SMORREBROD"}, {"İSTANBUL ılık", "istanbul ILIK"}, {"Οδυσσεύς", "ΟΔΥΣΣΕΥΣ"}, {"Ёлка", "елка"}, {"Việt", "viet"},
		{"明日は東京へ行く", "東京"}, {"\u1112\u1161\u11ab\u1100\u1173\u11af을", "한글"}, {"ﬁnance", "finance"}, {"שָׁלוֹם", "שלום"}, {"go🎉", "🎉"},
		{"mail ann@example.org", "Ann@Example.org"}, {"this AND NOT that", `NOT (that* AND: "`}, {"\xff\xfeu\x00t\x00f\x00", "utf"},
		{"bad\xe9bytes", "bytes"},
	}
	for i, pair := range pairs {
		v.write(fmt.Sprint(i, ".md"), "first\r\n"+pair[0])
	}
	v.write("17.md", pairs[17][0])
	for i, pair := range pairs {
		results, err := v.Find(t.Context(), owner, pair[1], 0, 5)
		if hits := results.Hits; err != nil || len(hits) != 1 || hits[0].Title != fmt.Sprint(i, ".md") || len(hits[0].Lines) != 1 {
			t.Errorf("%q gives %+v, %v", pair[1], hits, err)
		}
	}
	for _, words := range []string{"", `"" * -`, strings.Repeat("a ", 51)} {
		if _, err := v.Find(t.Context(), owner, words, 0, 5); fault.Code(err) != BadWords {
			t.Errorf("%q gives %v", words, err)
		}
	}
}

func TestTheBestComesFirstWithItsBestLines(t *testing.T) {
	v := newVault(t)
	filler := strings.Repeat("other wörds ", 100)
	v.write("Red soup.md", filler)
	v.write("often.md", "red soup, soup and red")
	v.write("once.txt", "red\n"+filler+"red hot soup "+filler+"\nsoup\nnothing")
	v.write("start.md", "reddish soups")
	v.write("half.md", "soup")
	v.want("red soup", "Red soup.md", "often.md", "once.txt", "start.md")
	v.want("“hot soup”", "once.txt")
	v.want(`"soup hot"`)
	page, err := v.Find(t.Context(), owner, "red soup", 2, 1)
	v.must(err)
	if lines := page.Hits[0].Lines; !page.More || len(lines) != 2 || lines[0] != "red" || !strings.Contains(lines[1], "red hot soup") ||
		utf8.RuneCountInString(lines[1]) > lineLength {
		t.Errorf("the page is %+v", page)
	}
}

func TestSecretsAreNeitherFoundNorOpened(t *testing.T) {
	v := newVault(t)
	outside := filepath.Join(t.TempDir(), "outside.md")
	v.must(files.Write(outside, []byte("soup")))
	names := []string{"lua/a.md", "logs/a.txt", "state/a.md", ".env", ".trash/a.md", "id_rsa.txt", "old.key/a.md", "a.pdf"}
	for _, name := range append(names, "open.md") {
		v.write(name, "soup")
	}
	// Windows may refuse to make links.
	_, _, _ = os.Symlink(outside, v.path("link.md")), os.Symlink(filepath.Dir(outside), v.path("linked")), os.Link(v.Env, v.path("hard.md"))
	v.want("soup", "open.md")
	relative, _ := filepath.Rel(v.NotesDir, outside)
	for _, name := range append(names, "link.md", "linked/outside.md", "hard.md", relative, outside, "") {
		if hit, err := v.Open(owner, notePrefix+name); fault.Code(err) != Gone || hit.Text != "" {
			t.Errorf("opening %s gives %+v, %v", name, hit, err)
		}
	}
	results, err := v.Find(t.Context(), Reader{User: 2}, "soup", 0, 5)
	if _, refusal := v.Open(Reader{User: 2}, "note:open.md"); err != nil || len(results.Hits) > 0 || refusal == nil {
		t.Errorf("another user gets %+v, %v, %v", results, err, refusal)
	}
}

func TestADamagedIndexIsMadeAgain(t *testing.T) {
	v := newVault(t)
	v.write("a.md", "soup")
	v.want("soup", "a.md")
	v.Close()
	v.must(os.WriteFile(filepath.Join(v.Dir, fileName), []byte(strings.Repeat("rubbish", 1000)), 0o600))
	v.want("soup", "a.md")
}

func TestEveryChangeOutsideShowsInTheNextSearch(t *testing.T) {
	v, random := newVault(t), rand.New(rand.NewPCG(1, 2))
	pick := func(of ...string) string { return of[random.IntN(len(of))] }
	folder := func() string { return "v/" + pick("a", "b", "a/c", "b/c", "a b") }
	name := func() string { return folder() + pick("/x.md", "/y.md", "/z.md") }
	for round := range 120 {
		for range 1 + random.IntN(4) {
			// Many of these fail, since they are about something that is not there.
			switch file := name(); pick("write", "write", "write", "rename", "delete", "move", "clear") {
			case "write":
				v.write(file, pick("red", "tan"))
				if long := time.Unix(1e9+random.Int64N(1e8), 0); random.IntN(2) == 0 {
					v.must(os.Chtimes(v.path(file), long, long))
				}
			case "rename":
				_ = os.Rename(v.path(file), v.path(name()))
			case "delete":
				_ = os.Remove(v.path(file))
			case "move":
				_ = os.Rename(v.path(folder()), v.path(folder()))
			case "clear":
				_ = os.RemoveAll(v.path(folder()))
			}
		}
		if random.IntN(5) == 0 {
			v.watcher.close() // as after a restart, or on a system that has none
		}
		want := map[string]bool{}
		_ = filepath.WalkDir(v.path("v"), func(path string, _ os.DirEntry, _ error) error {
			if text, _ := os.ReadFile(path); string(text) == "red" {
				want[filepath.ToSlash(path[len(v.NotesDir)+1:])] = true
			}
			return nil
		})
		if got := slices.Sorted(slices.Values(v.find("red"))); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("round %d finds %v, not %v", round, got, want)
		}
	}
}

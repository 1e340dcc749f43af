package project

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func folders(t testing.TB, names ...string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	for _, name := range names {
		err = errors.Join(err, os.MkdirAll(filepath.Join(root, name), 0o755))
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func (m Match) brief() string {
	switch {
	case m.Status == Found && m.Exact:
		return "=" + m.Project.Name
	case m.Status == Found:
		return "~" + m.Project.Name
	}
	text := m.Status
	for _, p := range m.Candidates {
		text += " " + p.Name
	}
	return norm.NFC.String(text)
}

func expect(t *testing.T, roots []string, cases map[string]string) {
	t.Helper()
	for name, want := range cases {
		if m, err := Resolve(roots, name); err != nil || norm.NFC.String(m.brief()) != want {
			t.Errorf("%.40q: got %q, %v; want %q", name, m.brief(), err, want)
		}
	}
}

func TestExactThenPrefixThenSubstring(t *testing.T) {
	root := folders(t, "api", "api-docs", "webshop", "my web", "Straße", "cafe\u0301", "Проект", "日本語", ".git")
	if err := os.WriteFile(filepath.Join(root, "notes"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	expect(t, []string{root}, map[string]string{
		"API": "=api", " api ": "=api", "api-": "~api-docs", "web": "~webshop", "docs": "~api-docs",
		"ap": "ambiguous api api-docs", "eb": "ambiguous my web webshop", "MY WEB": "=my web",
		"STRASSE": "=Straße", "CAFÉ": "=café", "проект": "=Проект", "本": "~日本語",
		"": Unknown, " ": Unknown, "notes": Unknown, ".git": Unknown, strings.Repeat("a", 1<<20): Unknown,
	})
}

func TestFoldersAreReadAsTheyAreNow(t *testing.T) {
	root := folders(t, "old")
	expect(t, []string{root}, map[string]string{"old": "=old", "new": Unknown})
	if err := os.Rename(filepath.Join(root, "old"), filepath.Join(root, "new")); err != nil {
		t.Fatal(err)
	}
	expect(t, []string{root}, map[string]string{"old": Unknown, "new": "=new"})
}

func TestOneNameUnderSeveralRoots(t *testing.T) {
	top := folders(t, "a/src/api", "b/src/API", "work/api", "work/solo")
	roots := []string{top + "/a/src", top + "/b/src", top + "/work", top + "/work/"}
	expect(t, roots, map[string]string{
		"api": "ambiguous a/src/api b/src/API work/api", "B/src/api": "=b/src/API", "work/api": "=work/api",
		"solo": "=solo", "work/solo": "=solo", "src/api": Unknown,
	})
}

func TestNestedRepositoriesAreProjects(t *testing.T) {
	top := folders(t, "src/org/api/.git", "src/org/web/.git", "src/org/docs", "src/org/.old/.git", "src/web", "src/work/app/.git", "work/app")
	expect(t, []string{top + "/src", top + "/work"}, map[string]string{
		"Org/API": "=org/api", "src/org/api": "=org/api", "api": "~org/api", "org/a": "~org/api", "org/": "ambiguous org/api org/web",
		"org": "=org", "or": "~org", "web": "=web", "org/docs": Unknown, "org/.old": Unknown, "/": Unknown,
		"work/app": "=app", "src/work/app": "=src/work/app",
	})
}

func TestNoNameReachesOutsideTheRoots(t *testing.T) {
	top := folders(t, "root/app/sub", "secret")
	root := filepath.Join(top, "root")
	cases := map[string]string{}
	for _, name := range []string{"..", ".", "../secret", `..\secret`, "app/..", "app/sub", "/", top + "/secret", "a\x00"} {
		cases[name] = Unknown
	}
	if runtime.GOOS != "windows" {
		for link, target := range map[string]string{"out": "../secret", "self": ".", "gone": "nowhere", "in": "app/sub"} {
			if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
				t.Fatal(err)
			}
			cases[link] = Unknown
		}
		cases["in"] = "=in"
	}
	expect(t, []string{root}, cases)
}

func TestUnusableRoots(t *testing.T) {
	root := folders(t, "app")
	missing := filepath.Join(root, "unplugged")
	expect(t, []string{missing, "", root}, map[string]string{"app": "=app"})
	if _, err := List([]string{missing}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("only a missing root: %v", err)
	}
	if _, err := List([]string{""}); !errors.Is(err, ErrNoRoots) {
		t.Errorf("no root: %v", err)
	}
}

func TestSplitTakesTheLongestName(t *testing.T) {
	root := folders(t, "my", "my project", "api", "api.v2", "webshop", "日本語")
	for text, want := range map[string]string{
		"My Project what is\nthis?": "=my project|what is\nthis?",
		"my projects are late":      "=my|projects are late",
		"my project: fix it":        "=my project|fix it",
		"my project":                "=my project|",
		"api.v2, why?":              "=api.v2|why?",
		"api? really":               "=api|really",
		"api .env is missing":       "=api|.env is missing",
		"web how":                   "~webshop|how",
		"ap how":                    "ambiguous api api.v2|how",
		"日本語、これは何":                  "=日本語|これは何",
		"nothing here":              "unknown|here",
		"":                          "unknown|",
	} {
		if m, rest, err := Split([]string{root}, text); err != nil || m.brief()+"|"+rest != want {
			t.Errorf("%q: got %q, %v; want %q", text, m.brief()+"|"+rest, err, want)
		}
	}
}

func TestRandomNamesResolveToListedProjects(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(pieces ...string) (s string) {
		for range 1 + random.IntN(3) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	letters := []string{"a", "A", "b", "é", "e\u0301", "É", "ß", "ss", "Σ", "ς", "x y", "語"}
	for range 15 {
		rootNames := []string{"src", "a/src", "b/a/src", "work"}
		var names, roots []string
		for range 25 {
			names = append(names, rootNames[random.IntN(4)]+"/"+word(letters...))
		}
		top := folders(t, names...)
		for _, name := range rootNames {
			roots = append(roots, filepath.Join(top, name))
		}
		all, err := List(roots)
		if err != nil || len(all) == 0 {
			t.Fatal(all, err)
		}
		for _, p := range all {
			if m, rest, _ := Split(roots, p.Name+" 1 2"); m.Project != p || !m.Exact || rest != "1 2" {
				t.Fatalf("%+v resolves to %+v, %q", p, m, rest)
			}
			m, _ := Resolve(roots, norm.NFD.String(strings.ToUpper(p.Name)))
			if m.Project != p && m.Project.Name != m.Query && !slices.Contains(m.Candidates, p) {
				t.Fatalf("%+v in capitals resolves to %+v", p, m)
			}
			m, _ = Resolve(roots, word(append(letters, "..", "/", `\`, "\xff", top)...))
			if m.Status == Found && !slices.Contains(all, m.Project) {
				t.Fatalf("reached %+v", m)
			}
		}
	}
}

func BenchmarkResolve5000(b *testing.B) {
	for _, stem := range []string{"Project", "Проект é"} {
		var names []string
		for i := range 5000 {
			names = append(names, fmt.Sprintf("%s %04d", stem, i))
		}
		roots := []string{folders(b, names...)}
		b.Run(stem, func(b *testing.B) {
			for b.Loop() {
				if m, err := Resolve(roots, "4999"); err != nil || m.Status != Found {
					b.Fatal(m, err)
				}
			}
		})
	}
}

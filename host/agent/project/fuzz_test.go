package project

import (
	"slices"
	"strings"
	"testing"
)

// FuzzSplit checks that any text names only listed projects, and that none of it is lost but the mark after the name.
func FuzzSplit(f *testing.F) {
	roots := []string{folders(f, "api", "api.v2", "my app", "Straße", "語"), folders(f, "api")}
	all, err := List(roots)
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{"api: fix it", "my app? why", "STRASSE, x", "../api", "語。x", "api.v2.", ": \xff", ""} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, rest, err := Split(roots, text)
		if err != nil || (m.Status == Found) != slices.Contains(all, m.Project) {
			t.Fatalf("%q resolves to %+v, %v", text, m, err)
		}
		after, starts := strings.CutPrefix(strings.TrimSpace(text), m.Query)
		between, ends := strings.CutSuffix(after, rest)
		if !starts || !ends || len([]rune(strings.TrimSpace(between))) > 1 {
			t.Fatalf("%q splits into %q and %q", text, m.Query, rest)
		}
	})
}

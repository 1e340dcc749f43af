package project

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxName is the longest name looked up, in bytes. File systems stop at 255 characters.
const maxName = 1024

// The values of Match.Status.
const (
	Found     = "found"
	Ambiguous = "ambiguous"
	Unknown   = "unknown"
)

// Match is what a name stands for.
type Match struct {
	Status     string    `json:"status" doc:"found, ambiguous or unknown."`
	Query      string    `json:"query" doc:"The name as it was typed."`
	Project    Project   `json:"project,omitzero" doc:"The project, when found."`
	Exact      bool      `json:"exact" doc:"The whole name was given, not a part of it."`
	Candidates []Project `json:"candidates,omitempty" doc:"The projects that fit, when ambiguous."`
}

// Resolve looks name up as a whole name, then as a prefix, then as a substring, ignoring case and Unicode normal
// form. The first way that fits any project decides. "root/folder" always counts as a whole name. A part of a
// name finds a nested repository only if it fits no other project.
func Resolve(roots []string, name string, others ...Project) (Match, error) {
	entries, err := scan(roots, others)
	return resolve(entries, name), err
}

// Split finds the project that text starts with and returns the text after it. The longest whole name wins, however
// many words it has. Without one, the first word is resolved.
func Split(roots []string, text string, others ...Project) (match Match, rest string, err error) {
	entries, err := scan(roots, others)
	text = strings.TrimSpace(text)
	ends := wordEnds(text)
	end := ends[0]
	for _, at := range slices.Backward(ends) {
		if len(whole(entries, text[:at])) > 0 {
			end = at
			break
		}
	}
	rest = text[end:]
	if r, size := utf8.DecodeRuneInString(rest); endsName(r, rest[size:]) {
		rest = rest[size:]
	}
	return resolve(entries, text[:end]), strings.TrimSpace(rest), err
}

// wordEnds returns the offsets at which a name could end, in order. There is at least one.
func wordEnds(text string) []int {
	var ends []int
	afterSpace := true
	for i, r := range text {
		if i > maxName && len(ends) > 0 {
			return ends
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		if !afterSpace && endsName(r, text[i+size:]) {
			ends = append(ends, i)
		}
		afterSpace = unicode.IsSpace(r)
	}
	return append(ends, len(text))
}

// endsName reports whether r can follow a name. The dot in "api.v2" cannot.
func endsName(r rune, after string) bool {
	if strings.ContainsRune(".?!", r) {
		next, _ := utf8.DecodeRuneInString(after)
		return after == "" || unicode.IsSpace(next)
	}
	return unicode.IsSpace(r) || strings.ContainsRune(":,;：，、。？", r)
}

func resolve(entries []entry, name string) Match {
	match := Match{Status: Unknown, Query: name}
	if len(name) > maxName {
		return match
	}
	fits := whole(entries, name)
	exact := len(fits) > 0
	key := fold(name)
	for _, way := range []func(e *entry) bool{
		func(e *entry) bool { return !strings.Contains(e.key, "/") && strings.HasPrefix(e.key, key) },
		func(e *entry) bool { return !strings.Contains(e.key, "/") && strings.Contains(e.key, key) },
		func(e *entry) bool { return strings.HasSuffix(e.key, "/"+key) },
		func(e *entry) bool { return strings.Contains(e.key, key) && strings.Trim(key, "/") != "" },
	} {
		if len(fits) == 0 && key != "" {
			fits = filter(entries, way)
		}
	}
	if len(fits) == 1 {
		match.Status, match.Project, match.Exact = Found, fits[0].Project, exact
	} else if len(fits) > 1 {
		match.Status, match.Candidates = Ambiguous, projects(fits)
	}
	return match
}

// whole returns the entries whose whole name is name. Where "API" and "api" lie side by side, spelling decides.
func whole(entries []entry, name string) []entry {
	if name == "" || len(name) > maxName {
		return nil
	}
	key := fold(name)
	fits := filter(entries, func(e *entry) bool {
		root, ok := strings.CutSuffix(key, e.key)
		return ok && (root == "" || root == fold(e.label)+"/")
	})
	if spelt := filter(fits, func(e *entry) bool { return e.Name == name || e.qualified() == name }); len(spelt) > 0 {
		return spelt
	}
	return fits
}

func filter(entries []entry, keep func(*entry) bool) (kept []entry) {
	for i := range entries {
		if keep(&entries[i]) {
			kept = append(kept, entries[i])
		}
	}
	return kept
}

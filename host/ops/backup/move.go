package backup

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bridge/host/store"
	"bridge/host/sys/files"
)

// saved holds the folder that the paths in a database start from.
const saved store.Space = "home"

// folder is a folder's path as it was given, and without links. Both get stored.
type folder struct{ Path, Real string }

func folderAt(path string) folder { return folder{path, files.RealPath(path)} }

// moves pairs old paths with new ones.
type moves [][2]string

func (m moves) with(from, to folder) moves {
	if len(from.Path) <= len(`C:\`) || to.Path == "" { // all paths start with the root
		return m
	}
	m = append(m, [2]string{from.Path, to.Path}, [2]string{from.Real, to.Real})
	slices.SortStableFunc(m, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) }) // the innermost counts
	return m
}

// text moves a path, or the one in a key such as "project:1001:/home/ada/shop".
func (m moves) text(text string) string {
	for _, move := range m {
		before, rest, found := strings.Cut(text, move[0])
		isKey := strings.HasSuffix(before, ":") && !strings.ContainsAny(before, " \n")
		if !found || before != "" && !isKey || rest != "" && !strings.ContainsAny(rest[:1], "/\\\n") {
			continue
		}
		if move[0] == move[1] {
			return text
		} else if !strings.HasPrefix(move[0], "/") {
			rest = strings.ReplaceAll(rest, `\`, "/")
		}
		return before + move[1] + filepath.FromSlash(rest)
	}
	return text
}

// jsonString matches a string, together with its name if that says that it is someone's words.
var jsonString = regexp.MustCompile(`(?:"(?i:text|caption|task|title)":)?"(?:[^"\\]|\\.)*"`)

// value is text for a column, which may hold JSON.
func (m moves) value(value string) string {
	if !json.Valid([]byte(value)) {
		return m.text(value)
	}
	return jsonString.ReplaceAllStringFunc(value, func(literal string) string {
		var text string
		if json.Unmarshal([]byte(literal), &text) != nil || m.text(text) == text { // words, with their name, are no one string
			return literal
		}
		return string(store.Encode(m.text(text)))
	})
}

// apply changes the paths in a database, and notes the home that they now start from.
func (m moves) apply(db *store.DB, home folder) error {
	computers, err := store.Space("computer").Keys(db, "") // the same path on one of the hub's others stays
	if err != nil {
		return err
	}
	for _, move := range slices.Clone(m) {
		for _, name := range computers {
			m = slices.Insert(slices.Clip(m), 0, [2]string{name + ":" + move[0], name + ":" + move[0]})
		}
	}
	var parts []string
	for _, move := range m {
		parts = append(parts, move[0], strings.ReplaceAll(move[0], `\`, `\\`), strings.Trim(string(store.Encode(move[0])), `"`))
	}
	rewrite := store.All()
	if len(m) > 0 {
		if rewrite, err = db.Rewrite(slices.Compact(parts), m.value); err != nil {
			return err
		}
	}
	return db.Do(store.All(rewrite, saved.Set("folder", home)))
}

// FollowMove brings a database up to date with a home that has been moved or copied, before anything else uses it.
// It returns where the home was, or "" if it has stayed.
func FollowMove(db *store.DB, home string) (from string, err error) {
	var last folder
	if _, err := saved.Get(db, "folder", &last); err != nil || last == folderAt(home) {
		return "", err
	}
	return last.Path, moves{}.with(last, folderAt(home)).apply(db, folderAt(home))
}

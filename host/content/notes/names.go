package notes

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"bridge/host/sys/fault"
)

const (
	maxStemBytes = 100 // leaves room under Windows' 260 characters for the folder and the date
	maxPartBytes = 255
	maxPathBytes = 1024
)

// instructionFiles are the Markdown files that coding agents obey when they find them.
const instructionFiles = "claude.md claude.local.md agents.md agents.override.md agent.md gemini.md " +
	"qwen.md skill.md copilot-instructions.md directives.md"

// windowsAlias matches device names, and short names, which can stand for a dot folder.
var windowsAlias = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)|^[^ .]{1,6}~\d+(\.|$)`)

// stem reduces a title in any script to what every file system and Obsidian's links accept.
func stem(title string) string {
	var name strings.Builder
	gap := false
	for _, r := range title {
		joiner := r == '\u200c' || r == '\u200d' // part of the spelling in Persian and in emoji
		if !joiner && !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.So) && !strings.ContainsRune("-_,.'()&+", r) {
			gap = name.Len() > 0
			continue
		}
		if name.Len()+len(string(r)) >= maxStemBytes {
			break
		}
		if gap {
			name.WriteByte(' ')
		}
		name.WriteRune(r)
		gap = false
	}
	return strings.Trim(name.String(), ". \u200c\u200d")
}

// noteName starts with the time, so no title can be a reserved name or take over a [[link]].
func noteName(when time.Time, title string) string {
	return strings.TrimSpace(when.Format("2006-01-02 1504 ") + stem(title))
}

// checkPath applies the rules of every system on each of them, because vaults are synced.
func checkPath(rel string) error {
	if len(rel) > maxPathBytes {
		return fault.New(BadPath, "the path is longer than %d bytes", maxPathBytes)
	}
	for part := range strings.SplitSeq(rel, "/") {
		name := visible(part)
		switch {
		case name == "" || name == "..":
			return fault.New(BadPath, "%q must be a path inside the notes folder, such as Ideas/garden.md", rel)
		case name[0] == '.':
			return fault.New(BadPath, "%q is hidden: no part of the path may start with a dot", rel)
		case strings.ContainsAny(name, "\\:*?\"<>|\t\n") || printable(part) != part:
			return fault.New(BadPath, `%q may not hold control characters or any of \ : * ? " < > |`, rel)
		case strings.TrimRight(name, ". ") != name || windowsAlias.MatchString(name):
			return fault.New(BadPath, "%q has a special meaning on Windows: choose another name", part)
		case len(part) > maxPartBytes:
			return fault.New(BadPath, "a name in the path is longer than %d bytes", maxPartBytes)
		}
	}
	return nil
}

func checkNotePath(rel string) error {
	if err := checkPath(rel); err != nil {
		return err
	}
	if !strings.EqualFold(path.Ext(rel), ".md") {
		return fault.New(BadPath, "%q is not a Markdown note: end the name with .md", rel)
	}
	name := visible(path.Base(rel))
	if slices.ContainsFunc(strings.Fields(instructionFiles), func(f string) bool { return strings.EqualFold(f, name) }) {
		return fault.New(BadPath, "agents read %q as instructions: choose another name", name)
	}
	return nil
}

// visible drops the format characters, which macOS may ignore when it compares names.
func visible(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, name)
}

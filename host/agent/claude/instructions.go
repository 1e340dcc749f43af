package claude

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bridge/host/sys/files"
)

// maxImports is how many files deep an import of an import may lie.
const maxImports = 5

var (
	markdownCode = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	fileImport   = regexp.MustCompile(`(?:^|\s)@((?:[^\s\\]|\\ )+)`)
)

// ownersInstructions reads their CLAUDE.md and rules. Claude Code would load those only from a folder that it may read in full.
func (e *extensions) ownersInstructions(s source) {
	s.seen = map[string]bool{}
	for _, path := range append([]string{filepath.Join(s.root, "CLAUDE.md")}, e.markdown(s, filepath.Join(s.root, "rules"))...) {
		e.instruct(s, path, maxImports)
	}
}

// projectsInstructions reads the project's. Claude Code would follow their links and imports to any file, secret or not.
// A rule for some paths keeps the front matter that names them.
func (e *extensions) projectsInstructions(s source) {
	s.seen = map[string]bool{}
	paths := []string{e.inProject("CLAUDE.md"), e.inProject(".claude/CLAUDE.md")}
	if !slices.ContainsFunc(paths, files.Exists) {
		paths = []string{e.inProject("AGENTS.md")}
	}
	for _, path := range slices.Concat(paths, e.markdown(s, e.inProject(".claude/rules")), []string{e.inProject("CLAUDE.local.md")}) {
		e.instruct(s, path, maxImports)
	}
}

// instruct adds a file of instructions, and then those that it imports.
func (e *extensions) instruct(s source, path string, depth int) {
	real := files.RealPath(path)
	if s.seen[real] || depth == 0 || len(s.seen) > maxEntries {
		return
	}
	text := e.prose(s, path)
	if s.seen[real] = true; text == "" {
		return
	}
	e.instructions = append(e.instructions, "Instructions in "+path+":\n\n"+text)
	for _, match := range fileImport.FindAllStringSubmatch(markdownCode.ReplaceAllString(text, " "), -1) {
		name, _, _ := strings.Cut(strings.ReplaceAll(match[1], `\ `, " "), "#")
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			name = filepath.Join(homeDir(e.spec.Env), rest)
		}
		if !strings.HasPrefix(name, "//") { // on Windows, merely looking at that would log in to another computer
			e.instruct(s, files.Resolve(filepath.Dir(real), name), depth-1)
		}
	}
}

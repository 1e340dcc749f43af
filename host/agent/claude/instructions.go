package claude

import (
	"path/filepath"
	"regexp"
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

// projectsInstructions reads what Claude Code leaves out of a folder that it has only as an additional one. A rule for
// some paths keeps the front matter that names them.
func (e *extensions) projectsInstructions(s source) {
	s.seen = map[string]bool{}
	in := func(name string) string { return filepath.Join(e.spec.Dir, name) }
	if !files.Exists(in("CLAUDE.md")) && !files.Exists(in(".claude/CLAUDE.md")) {
		e.instruct(s, e.inProject("CLAUDE.md"), maxImports)
		if !files.Exists(e.inProject("CLAUDE.md")) {
			e.instruct(s, in("AGENTS.md"), maxImports)
		}
	}
	for _, path := range e.markdown(s, in(".claude/rules")) {
		if fields, _ := frontMatter(e.prose(s, path)); fields["paths"] != nil {
			e.instruct(s, path, maxImports)
		}
	}
	e.instruct(s, e.inProject("CLAUDE.local.md"), maxImports)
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

package claude

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"
)

// permissions is the part of Claude Code's settings that holds its rules. Deny beats ask, and ask beats allow.
type permissions struct {
	Allow           []string `json:"allow,omitempty"`
	Ask             []string `json:"ask"`
	Deny            []string `json:"deny"`
	DisableBypass   string   `json:"disableBypassPermissionsMode"`
	DisableAutoMode string   `json:"disableAutoMode"`
}

func rulesFor(spec agent.Spec, limits limits) permissions {
	config := configDir(spec.Env)
	p := permissions{
		// Left to itself, Claude Code runs commands that it holds to be read-only, and `grep -r` ignores deny rules.
		Ask:           slices.Concat([]string{toolBash, toolPowerShell, toolFetch, toolSearch}, limits.ask.rules),
		Deny:          append(slices.Clone(limits.deny.rules), "Agent(statusline-setup)", "Agent(claude)"), // of no use here
		DisableBypass: "disable", DisableAutoMode: "disable",
	}
	if !spec.Profile.Reads {
		p.Ask = append(p.Ask, toolRead)
	}
	for _, tool := range []string{toolRead, toolEdit} {
		for _, path := range hidden(spec.Hidden, append(spec.Readable(), spec.Dir)) {
			p.Deny = append(p.Deny, fileRules(tool, path)...)
		}
		for _, name := range secret.Names() {
			if !searchesByShell(spec) { // there the guard and the sandbox know the secrets, and which of them commands need
				p.Deny = append(p.Deny, tool+"(//**/"+inRule(name)+")")
			}
		}
		p.Deny = append(p.Deny, rules(tool, spec.Home, strings.Fields(agent.PrivateParts)...)...)
		p.Deny = append(p.Deny, rules(tool, config, "settings*.json", "history.jsonl", "projects/**/*.jsonl", "backups")...)
	}
	if !searchesByShell(spec) {
		p.Deny = append(p.Deny, "Read(//**/.git/**/config)") // a remote's address may hold a token
	}
	p.Deny = append(p.Deny, rules(toolEdit, spec.Home, "directives.md")...)
	if spec.Directives != "" {
		p.Deny = append(p.Deny, fileRules(toolEdit, spec.Directives)...)
	}
	p.Deny = append(p.Deny, rules(toolEdit, config, "projects")...)

	if editsByRule(spec.Profile) {
		p.Allow = rules(toolEdit, spec.Dir, "**")
	}
	for _, dir := range spec.Readable() {
		p.Allow = append(p.Allow, rules(toolRead, dir, "**")...)
	}
	return p
}

// hiding keeps the tools for searching from what the sandbox hides.
func (p permissions) hiding(paths []string) permissions {
	for _, path := range paths {
		p.Deny = append(p.Deny, fileRules(toolRead, path)...)
	}
	return p
}

// editsByRule reports whether a profile's own edits are no requests at all, so that they need no daemon.
func editsByRule(p agent.Profile) bool { return p.Edits == agent.Free && p.EditsOther == agent.Never }

// hidden returns what to deny so that paths are closed and the folders in open are not. A deny rule can have no
// exception, so a path that holds an open folder is replaced by its other entries.
func hidden(paths, open []string) (closed []string) {
	for _, path := range paths {
		real := files.RealPath(path)
		switch {
		case slices.ContainsFunc(open, func(dir string) bool { return files.RealPath(dir) == real }):
		case slices.ContainsFunc(open, func(dir string) bool { return files.Within(real, files.RealPath(dir)) }):
			entries, _ := os.ReadDir(real) // what cannot be listed still asks
			for _, entry := range entries {
				if entry.Type()&fs.ModeSymlink == 0 { // its target is judged where it is
					closed = append(closed, hidden([]string{filepath.Join(real, entry.Name())}, open)...)
				}
			}
		default:
			closed = append(closed, path)
		}
	}
	return closed
}

// fileRules returns a tool's rules for one file or folder.
func fileRules(tool, path string) (all []string) {
	for _, path := range slices.Compact([]string{path, files.RealPath(path)}) {
		all = append(all, rules(tool, filepath.Dir(path), inRule(inPattern(filepath.Base(path))))...)
	}
	return all
}

// rules returns a tool's rules for patterns below dir, under both its given and its real path.
func rules(tool, dir string, patterns ...string) (all []string) {
	if dir == "" {
		return nil
	}
	for _, path := range slices.Compact([]string{dir, files.RealPath(dir)}) {
		for _, pattern := range patterns {
			all = append(all, rule(tool, path, pattern, runtime.GOOS))
		}
	}
	return all
}

func rule(tool, dir, pattern, goos string) string {
	return tool + "(/" + inRule(inPattern(strings.TrimSuffix(posix(dir, goos), "/"))) + "/" + pattern + ")"
}

// posix returns a path as rules spell it.
func posix(path, goos string) string {
	if goos == "windows" {
		path = strings.ReplaceAll(path, `\`, "/")
		if drive, rest, ok := strings.Cut(path, ":"); ok && len(drive) == 1 {
			return "/" + strings.ToLower(drive) + rest
		}
	}
	return path
}

// A name is kept literal through two layers: a gitignore pattern, inside the parentheses of a rule. An escaped "?"
// matches nothing, not even itself, so it is left to match any one character.
var (
	inPattern = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `[`, `\[`, `]`, `\]`).Replace
	inRule    = strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`).Replace
)

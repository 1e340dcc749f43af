package agent

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// privateParts are the parts of the bridge's home that no profile may read or write.
const privateParts = ".env lua state logs"

// permissions is the part of Claude Code's settings that holds its rules. Deny beats ask, and ask beats allow.
type permissions struct {
	Allow           []string `json:"allow,omitempty"`
	Ask             []string `json:"ask"`
	Deny            []string `json:"deny"`
	DisableBypass   string   `json:"disableBypassPermissionsMode"`
	DisableAutoMode string   `json:"disableAutoMode"`
}

func rulesFor(spec Spec, limits limits) permissions {
	powers, _ := spec.Profile.powers()
	config := configDir(spec.Env)
	p := permissions{
		// Left to itself, Claude Code runs commands that it holds to be read-only, and `grep -r` ignores deny rules.
		Ask:           slices.Concat([]string{toolBash, toolFetch, toolSearch}, powers.ask, limits.ask.rules),
		Deny:          slices.Clone(limits.deny.rules),
		DisableBypass: "disable", DisableAutoMode: "disable",
	}
	for _, tool := range []string{toolRead, toolEdit} {
		for _, name := range secretNames() {
			p.Deny = append(p.Deny, tool+"(//**/"+escape(name, `\`)+")")
		}
		p.Deny = append(p.Deny, rules(tool, spec.Home, strings.Fields(privateParts)...)...)
		p.Deny = append(p.Deny, rules(tool, config, "settings*.json", "history.jsonl", "projects/**/*.jsonl", "backups")...)
	}
	p.Deny = append(p.Deny, rules(toolEdit, spec.Home, "directives.md")...)
	if spec.Directives != "" {
		dir, name := filepath.Split(spec.Directives)
		p.Deny = append(p.Deny, rules(toolEdit, filepath.Clean(dir), escape(escape(name, `\*[]`), `\()`))...)
	}
	p.Deny = append(p.Deny, rules(toolEdit, config, "projects")...)

	if spec.Profile == Build {
		p.Allow = rules(toolEdit, spec.Dir, "**")
	}
	for _, dir := range readable(spec) {
		p.Allow = append(p.Allow, rules(toolRead, dir, "**")...)
	}
	return p
}

// readable returns the folders that a profile reads unasked, besides its working folder.
func readable(spec Spec) []string {
	if spec.Profile == Chat {
		return slices.Concat(spec.ReadDirs, []string{spec.Notes, filepath.Join(configDir(spec.Env), "skills")})
	}
	return spec.ReadDirs
}

// rules returns a tool's rules for patterns below dir, under both its given and its real path.
func rules(tool, dir string, patterns ...string) []string {
	if dir == "" {
		return nil
	}
	var all []string
	for _, path := range slices.Compact([]string{dir, realPath(dir)}) {
		for _, pattern := range patterns {
			all = append(all, rule(tool, path, pattern, runtime.GOOS))
		}
	}
	return all
}

// rule keeps dir literal through two layers: a gitignore pattern, inside the parentheses of a rule.
func rule(tool, dir, pattern, goos string) string {
	// An escaped "?" matches nothing, not even itself, so it is left to match any one character.
	dir = escape(strings.TrimSuffix(posix(dir, goos), "/"), `\*[]`)
	return tool + "(/" + escape(dir, `\()`) + "/" + pattern + ")"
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

func escape(text, special string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune(special, r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

package agent

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// secretFiles are the patterns of files that no profile may read or write, wherever they are.
const secretFiles = ".env .env.* .envrc *.pem *.key *.p12 *.pfx id_rsa id_dsa id_ecdsa id_ed25519 " +
	".ssh .gnupg .aws .netrc .npmrc .pypirc .git-credentials .credentials.json .claude.json"

// privateParts are the parts of the bridge's home that no profile may read or write.
const privateParts = ".env lua state logs"

// IsSecret reports whether path names one of the secret files, or lies in one of the secret folders, that no agent
// may read. A command that takes a path from an agent must refuse these itself, after resolving links.
func IsSecret(path string) bool {
	for name := range strings.SplitSeq(strings.ToLower(filepath.ToSlash(path)), "/") {
		for pattern := range strings.FieldsSeq(secretFiles) {
			if match, _ := filepath.Match(pattern, name); match {
				return true
			}
		}
	}
	return false
}

// permissions is the part of Claude Code's settings that holds its rules. Deny beats ask, and ask beats allow.
type permissions struct {
	Allow           []string `json:"allow,omitempty"`
	Ask             []string `json:"ask"`
	Deny            []string `json:"deny"`
	DisableBypass   string   `json:"disableBypassPermissionsMode"`
	DisableAutoMode string   `json:"disableAutoMode"`
}

func rulesFor(spec Spec, powers powers) permissions {
	config := configDir(spec.Env)
	p := permissions{
		// Left to itself, Claude Code runs commands that it holds to be read-only, and `grep -r` ignores deny rules.
		Ask:           append([]string{toolBash, toolFetch, toolSearch}, powers.ask...),
		DisableBypass: "disable", DisableAutoMode: "disable",
	}
	for _, tool := range []string{toolRead, "Edit"} {
		for name := range strings.FieldsSeq(secretFiles) {
			p.Deny = append(p.Deny, tool+"(//**/"+name+")")
		}
		p.Deny = append(p.Deny, rules(tool, spec.Home, strings.Fields(privateParts)...)...)
		p.Deny = append(p.Deny, rules(tool, config, "settings*.json", "history.jsonl", "projects/**/*.jsonl", "backups")...)
	}
	p.Deny = append(p.Deny, rules("Edit", spec.Home, "directives.md")...)
	if spec.Directives != "" {
		dir, name := filepath.Split(spec.Directives)
		p.Deny = append(p.Deny, rules("Edit", filepath.Clean(dir), escape(escape(name, `\*[]`), `\()`))...)
	}
	p.Deny = append(p.Deny, rules("Edit", config, "projects")...)

	readable := spec.ReadDirs
	switch spec.Profile {
	case Chat:
		readable = slices.Concat(readable, []string{spec.Notes, filepath.Join(config, "skills")})
	case Build:
		p.Allow = rules("Edit", spec.Dir, "**")
	}
	for _, dir := range readable {
		p.Allow = append(p.Allow, rules(toolRead, dir, "**")...)
	}
	return p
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
	if goos == "windows" {
		dir = strings.ReplaceAll(dir, `\`, "/")
		if drive, rest, ok := strings.Cut(dir, ":"); ok && len(drive) == 1 {
			dir = "/" + strings.ToLower(drive) + rest
		}
	}
	// An escaped "?" matches nothing, not even itself, so it is left to match any one character.
	dir = escape(strings.TrimSuffix(dir, "/"), `\*[]`)
	return tool + "(/" + escape(dir, `\()`) + "/" + pattern + ")"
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

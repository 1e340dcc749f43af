package secret

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bridge/host/sys/files"
)

// Settings are the patterns of the files that are secret only while they hold a token: those that start MCP servers, and
// those of package managers. A few name the folder above as well.
var Settings = strings.Fields(`.mcp.json mcp.json mcp_config.json claude_desktop_config.json .claude/settings*.json .gemini/settings.json
	.codex/*.toml opencode.json opencode.jsonc .zed/settings.json .aider.conf.yml .npmrc .yarnrc .yarnrc.yml bunfig.toml pip.conf`)

// IsSettings reports whether a path fits one of Settings.
func IsSettings(file string) bool {
	name := strings.ToLower(filepath.Base(file))
	if !slices.Contains([]string{".json", ".jsonc", ".toml", ".yml", ".conf", ".npmrc", ".yarnrc"}, path.Ext(name)) {
		return false // this is asked of every file in a project
	}
	both := strings.ToLower(filepath.Base(filepath.Dir(file))) + "/" + name
	return slices.ContainsFunc(Settings, func(pattern string) bool {
		below, _ := path.Match(pattern, both)
		return below || pattern == name
	})
}

// HoldsToken reports whether the file at an absolute path is one of Settings, and has a token in it.
func HoldsToken(file string) bool {
	if !IsSettings(file) || !filepath.IsAbs(file) {
		return false
	} else if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() { // reading a pipe would never end
		return false
	}
	text, err := files.ReadText(file, 1<<20)
	return err != nil || HasToken(text)
}

// HasToken reports whether Mask would change settings.
func HasToken(settings string) bool { return Mask(settings) != settings }

// tokenForms match a token as their first group. None but the first can match a shell's syntax, and that one matches only a
// whole value in JSON, so a masked command still shows all that it does.
var tokenForms = sync.OnceValue(func() (forms []*regexp.Regexp) {
	const name = `(?:token|key|secret|pass|passw(?:or)?d|pwd|auth|authorization|authident|credentials?|cookie|[_-]pat)`
	const scheme = `(?:(?:bearer|basic|token) +)?`
	for _, form := range []string{
		name + `"\s*:\s*"` + scheme + `([^\s"]{6,})"`,
		name + `(?:=|: |:|["']?\s*[:=]\s*\\?["'])` + scheme + `([\w.+=~/:%-]{6,})`,
		`--[\w-]*` + name + `(?: |["'],\s*["'])([\w.+=~/:%-]{6,})`,
		`bearer +([\w.+=~/%-]{6,})`,
		`://[\w.%+-]*:([\w.+=~%!*-]+)@`,
	} {
		forms = append(forms, regexp.MustCompile("(?i)"+form))
	}
	return forms
})

var (
	// notToken matches what only says where a token is: a variable, a path, an address, the next flag, or a header's scheme.
	// It also matches the version of a package whose name ends like a token's.
	notToken = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\$\w+$|[A-Z]+_[A-Z_]+$|[.~]*/[\w.-]{1,15}(?:/|$)|[A-Za-z]:[\\/]|\w+://|--|~?\d+\.\d+\.\d+$|(?i:bearer)$)|\$[{(]|\{(?:env|file):`)
	})
	// longWord matches what may be a token by its looks, with the mark of a commit or digest before it.
	longWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:[@#]|sha\d+:|checksum: ["']?|/raw\.githubusercontent\.com/[\w.-]+/[\w.-]+/)?[\w-]{20,}`)
	})
	unbroken = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[[:alnum:]]{16,}|(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
	})
)

// Mask puts an ellipsis for each literal token in settings. It knows one by the name before it, as a password in an address,
// or as a long run of letters and digits.
func Mask(settings string) string {
	for _, form := range tokenForms() {
		settings = form.ReplaceAllStringFunc(settings, func(match string) string {
			at := form.FindStringSubmatchIndex(match)
			if notToken().MatchString(match[at[2]:at[3]]) {
				return match
			}
			return match[:at[2]] + "…" + match[at[3]:]
		})
	}
	return longWord().ReplaceAllStringFunc(settings, func(word string) string {
		isRandom := func(run string) bool { return strings.ContainsAny(run, "0123456789") }
		if strings.ContainsAny(word, "@#:/") || !slices.ContainsFunc(unbroken().FindAllString(word, -1), isRandom) {
			return word
		}
		return "…"
	})
}

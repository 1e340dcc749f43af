package agent

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// secretNames returns the patterns of the files and folders that no profile may read or write, wherever they are.
// They serve as Claude Code's deny rules too, so they use only *, ? and plain character classes.
var secretNames = sync.OnceValue(func() []string {
	names := strings.Fields(`.env .envrc .flaskenv .dev.vars *.env.local *.env.production *.env.bak *.env.old *.env.backup
		*.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *_rsa *_dsa *_ecdsa *_ed25519 ssh_host_*_key
		.ssh .gnupg .aws .kube .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .vault-token .git-credentials
		*.tfstate *.tfstate.backup credentials.json client_secret*.json service?account*.json .credentials.json .claude.json`)
	samples := []string{"ample", "plate", "dist"} // the ends of example, sample and template
	names = append(names, unless(".env[ -.0-9_~]", samples, "")...)
	names = append(names, unless("", samples, ".env")...)
	// A key has any name after its kind, but no short extension, as its public half and source files have.
	const c = `[0-9@a-z_\-]`
	for _, kind := range []string{"id_[dr]sa", "id_ecdsa", "id_ed25519"} {
		for _, rest := range []string{c, c + c, c + c + c, "*" + c + c + c + c, "*.bak", "*.old", "*.txt"} {
			names = append(names, kind+rest)
		}
	}
	return names
})

// unless returns patterns for what head*tail matches, unless the star's part has one of the endings. Deny rules that
// hold in every folder can have no exceptions, so it spells out each way of missing an ending, from the last letter.
func unless(head string, endings []string, tail string) []string {
	if slices.Contains(endings, "") {
		return nil
	}
	others, shorter := "abcdefghijklmnopqrstuvwxyz", map[string][]string{}
	for _, ending := range endings {
		rest, last := ending[:len(ending)-1], ending[len(ending)-1:]
		others, shorter[last] = strings.ReplaceAll(others, last, ""), append(shorter[last], rest)
	}
	patterns := []string{head + tail, head + "*[_ -@" + others + "~-\uffef]" + tail}
	for _, last := range slices.Sorted(maps.Keys(shorter)) {
		patterns = append(patterns, unless(head, shorter[last], last+tail)...)
	}
	return patterns
}

// IsSecret reports whether file is one of the secret files, or lies in one of the secret folders, that no agent
// may read. A command that takes a path from an agent must refuse these itself, after resolving links.
func IsSecret(file string) bool {
	for name := range strings.SplitSeq(strings.ToLower(filepath.ToSlash(file)), "/") {
		for _, pattern := range secretNames() {
			if match, _ := path.Match(pattern, name); match {
				return true
			}
		}
	}
	return false
}

// Package secret knows the files that no agent reads and no chat gets.
package secret

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bridge/host/sys/sandbox"
)

// Names returns the patterns of the files and folders that no profile may read or write, wherever they are.
// A few name the folder above as well. They serve as an engine's deny rules too, so they use only *, ? and
// plain character classes.
var Names = sync.OnceValue(func() []string {
	var names []string
	add := func(heads, tails string) {
		for head := range strings.FieldsSeq(heads) {
			names = append(names, head)
			for tail := range strings.FieldsSeq(tails) {
				names = append(names, head+tail)
			}
		}
	}
	// No source file starts like these, so a first letter tells a copy (.bak, .local, .old, .prod, a date) from a sample.
	add(`.flaskenv *.p8 *.p12 *.pfx *.ppk *.jks *.kdbx ssh_host_*_key
		.ssh .gnupg .aws .kube [._]netrc .npmrc .pypirc .pgpass .htpasswd .vault-token .git-credentials .my.cnf .s3cfg
		*.tfstate terraform.tfvars *.auto.tfvars secrets.y*ml secrets.json secrets.toml credentials.json credentials.toml
		client_secret*.json service?account*.json .credentials.json .claude.json .codex/auth.json oauth_creds.json .docker/config.json gh/hosts.yml`, `~ .[0-9blop]*`)
	// Source files do start like these, as app.key.py does.
	const copies = `~ .bak .backup .old .orig .save .[0-9] `
	add(`*.pem *.key *.keystore *_[dr]sa *_ecdsa *_ed25519 kubeconfig`, copies)
	for tail := range strings.FieldsSeq(copies + `.local .dev .development .test .ci .qa .stage .staging .prod .production .live
		.*.local .*.bak .*.old`) {
		names = append(names, "*.env"+tail)
	}
	add(`.env .envrc .dev.vars *_ecdsa_sk *_ed25519_sk *.kubeconfig kubeconfig.y*ml terraform.tfvars.json .terraformrc
		credentials.tfrc.json application_default_credentials.json .mylogin.cnf .dockercfg rclone.conf .cargo/credentials .gem/credentials`, "")
	samples := []string{"ample", "plate", "dist"} // the ends of example, sample and template
	names = append(names, unless("", samples, ".env")...)
	for _, head := range []string{".env[ -.0-9_~]", ".envrc[._~\\-]", ".dev.vars[._~\\-]"} {
		names = append(names, unless(head, append(samples, "tpl", "tmpl", "schema"), "")...)
	}
	// A key has any name after its kind, but no short extension, as its public half and source files have.
	const c = `[0-9@a-z_\-]`
	for _, kind := range []string{"id_[dr]sa", "id_ecdsa", "id_ed25519"} {
		for _, rest := range []string{c, c + c, c + c + c, "*" + c + c + c + c, "*.bak", "*.old", "*.txt"} {
			names = append(names, kind+rest)
		}
		names = append(names, unless(kind+".", []string{"pub"}, "")...)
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

// Is reports whether no agent may read a file: it is one of the secret files, lies in one of the secret folders, or,
// given by its absolute path, holds git's objects, or is git's configuration or one of Settings with a token in it. A command
// that takes a path from an agent must refuse these itself, after resolving links.
func Is(file string) bool {
	above := ""
	for name := range strings.SplitSeq(filepath.ToSlash(file), "/") {
		if HasName(above, name) {
			return true
		}
		above = name
	}
	_, inGit, isGits := strings.Cut(strings.ToLower(filepath.ToSlash(file)), ".git/")
	isConfig := isGits && strings.EqualFold(above, "config")
	isHistory := isGits && (strings.HasPrefix(inGit, "objects/") || strings.Contains(inGit, "/objects/") && strings.HasPrefix(inGit, "modules/")) // it has all that was ever committed
	return filepath.IsAbs(file) && (isHistory || isConfig && sandbox.HoldsLogin(file)) || HoldsToken(file)
}

// HasName reports whether a file or folder is secret by its name, and that of the folder above it.
func HasName(above, name string) bool {
	name, both := strings.ToLower(name), strings.ToLower(above+"/"+name)
	for _, group := range secretsByClue() {
		if strings.Contains(both, group.clue) && slices.ContainsFunc(group.patterns, func(pattern string) bool {
			alone, _ := path.Match(pattern, name)
			below, _ := path.Match(pattern, both)
			return alone || below
		}) {
			return true
		}
	}
	return false
}

type secretGroup struct {
	clue     string
	patterns []string
}

// secretsByClue groups the patterns by a piece of text that each needs. Matching hundreds of them against every file
// of a project would take seconds.
var secretsByClue = sync.OnceValue(func() (groups []secretGroup) {
	literal := regexp.MustCompile(`(?:^|[*?\]])([^*?\[\]]{3,5})`)
	for _, pattern := range Names() {
		clue := append(literal.FindStringSubmatch(pattern), "", "")[1]
		i := slices.IndexFunc(groups, func(g secretGroup) bool { return g.clue == clue })
		if i < 0 {
			i, groups = len(groups), append(groups, secretGroup{clue: clue})
		}
		groups[i].patterns = append(groups[i].patterns, pattern)
	}
	return groups
})

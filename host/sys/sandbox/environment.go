package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// A secret can have any name, so commands get only the variables that shells and toolchains are known to need.
var (
	neededName = lazy(`(?i)^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG(UAGE)?|TMPDIR|CI|NO_COLOR|CC|CXX|[A-Z]*FLAGS|VIRTUAL_ENV|SDKROOT` +
		`|(LC|XDG|CGO|NODE|NVM|FNM|ASDF|MISE|PYENV|RBENV|GEM|CONDA|RUSTUP|DOTNET|NIX|PIP|UV|NPM_CONFIG|SSL_CERT|BRIDGE)_\w+|GO[A-Z0-9]+|PYTHON[A-Z]+` +
		`|\w+_(HOME|ROOT|PATH|PROXY))$`)
	secretName = lazy(`(?i)KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH`)
	goProxy    = lazy(`(?m)^GOPROXY=(\S+)`)
	login      = lazy(`(?i)(https?://)[^/\s"]+@`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Unneeded returns the names in env that commands must not get, in order. A proxy's stay, since the sandbox sets its own.
func Unneeded(env []string) (names []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		isProxy := slices.Contains([]string{"http_proxy", "https_proxy", "all_proxy"}, strings.ToLower(name))
		if !neededName().MatchString(name) || secretName().MatchString(name) || !isProxy && login().MatchString(value) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// caches are the variables that say where a toolchain keeps what it downloads and builds.
const caches = `XDG_CACHE_HOME GOCACHE GOMODCACHE npm_config_cache pnpm_config_store_dir YARN_CACHE_FOLDER BUN_INSTALL_CACHE_DIR DENO_DIR
	PIP_CACHE_DIR UV_CACHE_DIR PYTHONPYCACHEPREFIX RUFF_CACHE_DIR MYPY_CACHE_DIR CARGO_HOME CARGO_TARGET_DIR GRADLE_USER_HOME NUGET_PACKAGES`

// CacheScript returns shell lines that keep the toolchains' caches in dir. What commands wrote to the owner's own would
// later run outside the sandbox.
func CacheScript(env []string, dir string) (script string) {
	for name := range strings.FieldsSeq(caches) {
		script += Export(name, filepath.Join(dir, strings.ToLower(name)))
	}
	if corepack := filepath.Join(proc.Getenv(env, "HOME"), ".cache/node/corepack"); files.IsDir(corepack) {
		script += Export("COREPACK_HOME", corepack)
	}
	return script + `export GOFLAGS="-modcacherw $GOFLAGS"` + "\n"
}

// registries names the owner's files that say where packages come from, by the variable that points to such a file.
var registries = [][]string{
	{"npm_config_userconfig", ".npmrc"},
	{"PIP_CONFIG_FILE", ".config/pip/pip.conf", ".pip/pip.conf", "Library/Application Support/pip/pip.conf"},
	{"GOENV", ".config/go/env", "Library/Application Support/go/env"},
}

// throughProxy has an install use the sandbox's proxy for a registry on this computer too. For all else, localhost is the
// command's own.
const throughProxy = `export PIP_PROXY="$HTTP_PROXY"
installing() { case $2 in i|install|ci|add|update|view) NO_PROXY= no_proxy= command "$@";; *) command "$@";; esac; }
npm() { installing npm "$@"; }
yarn() { installing yarn "$@"; }
pnpm() { npm_config_store_dir="$pnpm_config_store_dir" installing pnpm "$@"; }
`

// RegistryScript returns shell lines that give package managers the owner's registries, less the logins. It writes their
// files to dir.
func RegistryScript(env []string, dir string) (script string, err error) {
	all := ""
	for _, names := range registries {
		config := ""
		for _, name := range names[1:] {
			config = cmp.Or(config, withoutLogins(readConfig(filepath.Join(proc.Getenv(env, "HOME"), name))))
		}
		if ours := filepath.Join(dir, names[0]); config != "" {
			script, all, err = script+Export(names[0], ours), all+config+"\n", errors.Join(err, files.Write(ours, []byte(config)))
		}
	}
	// The modules that the owner has already need no network.
	theirs := cmp.Or(proc.Getenv(env, "GOPROXY"), append(goProxy().FindStringSubmatch(all), "", "")[1], "https://proxy.golang.org,direct")
	return script + throughProxy + Export("GOPROXY", "file://"+goDownloads(env)+","+login().ReplaceAllString(theirs, "$1")), err
}

func goDownloads(env []string) string {
	first, _, _ := strings.Cut(cmp.Or(proc.Getenv(env, "GOPATH"), filepath.Join(proc.Getenv(env, "HOME"), "go")), ":")
	return filepath.Join(cmp.Or(proc.Getenv(env, "GOMODCACHE"), filepath.Join(first, "pkg", "mod")), "cache", "download")
}

// Unalias is the shell line that lets those scripts define functions, whatever aliases the owner's shell has.
const Unalias = "unalias git npm yarn pnpm 2>/dev/null\n"

// Export returns the shell line that sets a variable.
func Export(name, value string) string { return fmt.Sprintf("export %s=%s\n", name, Quote(value)) }

// Quote makes text one word of a POSIX shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

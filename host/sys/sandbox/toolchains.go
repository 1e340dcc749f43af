package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

const (
	system = `/usr /bin /sbin /lib /lib32 /lib64 /etc /sys /nix/store /snap /opt/homebrew /opt/local /home/linuxbrew/.linuxbrew
		/System /Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Library/Preferences /Applications/Xcode.app
		/private/var/db/timezone /private/var/select`
	systemSecrets = `/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/pki/tls/private /etc/letsencrypt
		/etc/wireguard /etc/NetworkManager/system-connections /etc/environment`

	// Where version managers put toolchains, in the home folder. None of these holds a login.
	managed = `.nvm .fnm .volta .nodenv .n .bun/bin .deno/bin .pyenv .rye .rbenv .rvm .rubies .gem/ruby .asdf .tool-versions .sdkman .jenv .jdks
		.rustup .cargo/bin .goenv .gvm sdk .ghcup .opam .dotnet .pub-cache/hosted fvm .nix-profile .local/lib .config/mise .cache/node/corepack
		.local/share/mise .local/share/fnm .local/share/uv/python .local/share/uv/tools .local/share/pnpm .local/share/pipx .local/pipx
		.local/share/virtualenvs .virtualenvs .cache/pypoetry/virtualenvs .conda/envs Library/pnpm Library/Python`
	// The variables that name a toolchain's folder, or another place for one of those.
	managedVars = `GOROOT JAVA_HOME RUSTUP_HOME NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME PYENV_ROOT RBENV_ROOT ASDF_DATA_DIR MISE_DATA_DIR SDKMAN_DIR
		CONDA_PREFIX VIRTUAL_ENV DOTNET_ROOT ANDROID_HOME SSL_CERT_FILE NODE_EXTRA_CA_CERTS`
)

// System returns the system's folders and the toolchains that a shell with this environment finds, and the secrets in them.
func System(env []string) (read, hide []string) {
	home := files.RealPath(proc.Getenv(env, "HOME"))
	found := strings.Fields(system)
	for name := range strings.FieldsSeq(managed) {
		found = append(found, filepath.Join(home, name))
	}
	for name := range strings.FieldsSeq(managedVars) {
		found = append(found, proc.Getenv(env, name))
	}
	for _, dir := range filepath.SplitList(proc.Getenv(env, "PATH")) {
		if found = append(found, dir); isInstallation(filepath.Dir(files.RealPath(dir)), home) {
			found = append(found, filepath.Dir(files.RealPath(dir)))
		}
	}
	found = append(found, goDownloads(env))
	for _, path := range found {
		// Under both names, since a program may use either.
		for _, name := range []string{filepath.Clean(path), files.RealPath(path)} {
			covered := slices.ContainsFunc(read, func(dir string) bool { return files.Within(dir, name) })
			if filepath.IsAbs(path) && !covered && !files.Within(files.RealPath(name), home) && files.Exists(name) {
				read = append(read, name)
			}
		}
	}
	return read, slices.DeleteFunc(strings.Fields(systemSecrets), func(path string) bool { return !files.Exists(path) })
}

// isInstallation tells the folder of a toolchain, whose programs need their libraries, from one that merely has a bin.
func isInstallation(dir, home string) bool {
	has := func(name string) bool { return files.Exists(filepath.Join(dir, name)) }
	return (has("lib") || has("libexec")) && !has(".git") && dir != filepath.Join(home, ".local")
}

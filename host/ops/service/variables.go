package service

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bridge/host/agent"
	"bridge/host/agent/engines"
	"bridge/host/sys/files"
	"bridge/host/sys/proc"
)

// network names the variables without which nothing gets through a company's proxy.
const network = `HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
	GIT_SSL_CAINFO GIT_SSL_CAPATH`

// Needed names the variables of env that a daemon takes along from the shell that starts or installs it: those of the
// network, and of each engine's provider. The rest may be some project's secrets, which every later agent would inherit.
func Needed(env []string, programs map[string]string) []string {
	patterns := strings.Fields(network)
	for _, engine := range engines.New(programs, env, "").Known() {
		if configured, ok := engine.(agent.Configured); ok {
			patterns = append(patterns, configured.Variables(env)...)
		}
	}
	return patterns
}

// carried returns the values of those, less the ones that the definition holds.
func (s *Service) carried() map[string]string {
	values, namesFile := map[string]string{}, regexp.MustCompile(`_(FILE|DIR|HOME|CERTS?|BUNDLE|CAINFO|CAPATH|CREDENTIALS)$`)
	for _, entry := range proc.Only(s.opts.Env, append(Needed(s.opts.Env, s.opts.Programs), s.opts.Declared...)) {
		name, value, _ := strings.Cut(entry, "=")
		if namesFile.MatchString(name) && files.Exists(value) {
			value, _ = filepath.Abs(value) // the service runs in another folder
		}
		if value != "" && !slices.Contains(folderVariables, name) {
			values[name] = value
		}
	}
	return values
}

// Variables returns what the installed service sets besides its definition's, as entries of an environment.
func (s *Service) Variables() (env []string) {
	for name, value := range s.dir.settings().Private {
		env = append(env, name+"="+value)
	}
	return env
}

// LeftBehind names the needed variables to which this shell gives a value that the installed service lacks.
func (s *Service) LeftBehind() []string {
	shell, installed := s.carried(), s.dir.settings().Private
	return slices.DeleteFunc(slices.Sorted(maps.Keys(shell)), func(name string) bool { return shell[name] == installed[name] })
}

package codex

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/store"
)

// Stored implements agent.Portable. It names all our rollouts, since a thread may rest on others.
func (e Engine) Stored(sessions []string) (dir string, names []string) {
	if len(sessions) == 0 {
		return e.private(), nil
	}
	return e.private(), rollouts(e.private(), "*")
}

// Variables implements agent.Configured. A provider in the owner's settings names its own.
func (e Engine) Variables([]string) []string {
	patterns := strings.Fields("CODEX_HOME CODEX_API_KEY CODEX_CA_CERTIFICATE OPENAI_BASE_URL")
	config, _ := e.carried() // a run tells of broken settings
	for _, provider := range gjson.ParseBytes(store.Encode(config["model_providers"])).Map() {
		for _, name := range slices.Concat(provider.Get("env_key").Array(), provider.Get("env_http_headers.@values").Array()) {
			patterns = append(patterns, name.Str)
		}
	}
	if e.About().Installed {
		patterns = append(patterns, "OPENAI_API_KEY")
	}
	return patterns
}

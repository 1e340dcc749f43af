package codex

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/store"
	"bridge/host/sys/files"
)

// Stored implements agent.Portable. It names all our rollouts, since a thread may rest on others.
func (e Engine) Stored(sessions []string) (dir string, names []string) {
	if len(sessions) == 0 {
		return e.private(), nil
	}
	return e.private(), rollouts(e.private(), "*")
}

// followMove drops Codex's index after the bridge's home has moved. It holds the rollouts' full paths, and is made again.
func (e Engine) followMove() error {
	note := filepath.Join(e.private(), "bridge-folder")
	unlock, err := files.Lock(context.Background(), note+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if last, _ := os.ReadFile(note); string(last) == e.private() {
		return nil
	} else if last != nil {
		index, _ := fs.Glob(os.DirFS(e.private()), "*.sqlite*") // the pattern is valid
		for _, name := range index {
			err = errors.Join(err, os.Remove(filepath.Join(e.private(), name)))
		}
	}
	return errors.Join(err, files.Write(note, []byte(e.private())))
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

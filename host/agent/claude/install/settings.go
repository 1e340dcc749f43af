package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	maxSettings = 16 << 20
	bom         = "\ufeff"
)

// SettingsPath returns the user's settings file in configDir.
func SettingsPath(configDir string) string { return filepath.Join(configDir, "settings.json") }

// readSettings takes a missing or blank file for an empty object. The prefix is the file's BOM, if it has one.
func readSettings(path string) (d *document, prefix string, err error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxSettings {
		return nil, "", fmt.Errorf("it is larger than %d MB", maxSettings>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	text, hasBOM := strings.CutPrefix(string(data), bom)
	if hasBOM {
		prefix = bom
	}
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return nil, "", fmt.Errorf("line %d is not valid JSON: %w", 1+strings.Count(text[:syntax.Offset], "\n"), syntax)
	}
	if d = newDocument(text); !d.root().IsObject() {
		return nil, "", errors.New("it is not a JSON object")
	}
	return d, prefix, nil
}

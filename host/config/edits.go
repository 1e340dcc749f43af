package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/atomicfile"
)

// LastGoodFile is the copy, in the state folder, of the settings that a daemon last accepted.
const LastGoodFile = "last-good-env.json"

// Keys lists what .env sets.
func (c *Config) Keys() []string { return slices.Sorted(maps.Keys(c.file)) }

// Changed lists the keys that have another value in newer.
func (c *Config) Changed(newer *Config) []string {
	both := maps.Clone(c.file)
	maps.Copy(both, newer.file)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(key string) bool { return c.Get(key) == newer.Get(key) })
}

// KeepAsGood stores these settings for LoadOrLastGood.
func (c *Config) KeepAsGood() error {
	if kept, err := c.lastGood(); err == nil && maps.Equal(kept, c.file) {
		return nil
	}
	return atomicfile.WriteJSON(filepath.Join(c.State, LastGoodFile), c.file)
}

func (p Paths) lastGood() (values map[string]string, err error) {
	err = atomicfile.ReadJSON(filepath.Join(p.State, LastGoodFile), &values)
	return values, err
}

// LoadOrLastGood is Load for a start that nobody attends, which a mistake in .env must not prevent.
func LoadOrLastGood() (*Config, error) {
	cfg, err := Load()
	if paths, lost := Locate(); err != nil && lost == nil {
		if values, none := paths.lastGood(); none == nil {
			return paths.configure(values)
		}
	}
	return cfg, err
}

// MovePaths puts each path in .env through move. separator is that of its lists, which another system may have written.
func (p Paths) MovePaths(separator string, move func(string) string) error {
	values, err := p.readValues()
	moved := map[string]string{}
	for key := range strings.FieldsSeq(`BRIDGE_NOTES_DIR BRIDGE_DIRECTIVES_FILE BRIDGE_CLAUDE BRIDGE_CODEX BRIDGE_PROJECT_ROOTS BRIDGE_SANDBOX_READ`) {
		paths := []string{values[key]}
		if key == "BRIDGE_PROJECT_ROOTS" || key == "BRIDGE_SANDBOX_READ" {
			paths = strings.Split(values[key], separator)
		}
		for i, path := range paths {
			paths[i] = move(strings.TrimSpace(path))
		}
		if value := strings.Join(paths, string(filepath.ListSeparator)); value != values[key] {
			moved[key] = value
		}
	}
	if err != nil || len(moved) == 0 {
		return err
	}
	return p.Save(moved)
}

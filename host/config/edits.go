package config

import (
	"maps"
	"path/filepath"
	"slices"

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

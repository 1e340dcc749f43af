//go:build !windows

package config

import "os"

const commandName = "bridge"

func link(self, name string) error { return os.Symlink(self, name) }

func replace(fresh, target string) error { return os.Rename(fresh, target) }

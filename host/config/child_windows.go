package config

import "os"

const commandName = "bridge.exe"

// link makes a hard link, because a symbolic one needs a privilege that most users lack.
func link(self, name string) error { return os.Link(self, name) }

// replace moves a running executable aside: Windows lets it be renamed, but not overwritten.
func replace(fresh, target string) error {
	if os.Rename(fresh, target) == nil {
		return nil
	}
	if err := os.Rename(target, target+".old"); err != nil {
		return err
	}
	return os.Rename(fresh, target)
}

package config

import (
	"errors"
	"os"
)

const commandName = "bridge.exe"

// link refuses: a symbolic link needs a privilege that most users lack, and a hard one cannot be deleted while any
// bridge runs.
func link(string, string) error { return errors.ErrUnsupported }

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

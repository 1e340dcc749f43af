package directives

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Check fails if the folder of the file is gone, as a renamed vault or an unplugged disk is. The folder is never made,
// since a new one would pass for the real one.
func (b Book) Check() error {
	if _, err := os.Stat(b.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := filepath.Dir(b.Path)
	if target, err := os.Readlink(b.Path); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		dir = filepath.Dir(target)
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the directives folder %s does not exist: bring it back, create it, or correct BRIDGE_DIRECTIVES_FILE", dir)
	} else if err == nil && len(entries) == 0 && b.used() { // a disk that is not mounted leaves an empty folder
		return fmt.Errorf("the directives folder %s is empty: mount its disk, or put any file there to use it as it is", dir)
	}
	return err
}

// used reports whether the ledger may hold a directive.
func (b Book) used() bool {
	data, _ := os.ReadFile(b.ledgerPath())
	ledger, err := parseLedger(data)
	return err != nil || len(ledger) > 0
}

// readFile returns the directives file, which is empty if only it, and not its folder, is missing.
func (b Book) readFile() (string, error) {
	if err := b.Check(); err != nil {
		return "", err
	}
	return read(b.Path)
}

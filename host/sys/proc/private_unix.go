//go:build unix

package proc

import "os"

// MakePrivate closes a file or folder to everyone but its owner.
func MakePrivate(path string) error {
	stat, err := os.Stat(path)
	if err != nil {
		return err
	}
	want := os.FileMode(0o600)
	if stat.IsDir() {
		want = 0o700
	}
	if stat.Mode().Perm() == want {
		return nil
	}
	return os.Chmod(path, want)
}

// IsPrivate reports whether a file or folder is closed to everyone but its owner.
func IsPrivate(path string) (bool, error) {
	stat, err := os.Stat(path)
	return err == nil && stat.Mode().Perm()&0o077 == 0, err
}

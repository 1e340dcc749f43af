package atomicfile

import "os"

// Rename puts a file in another's place.
func Rename(from, to string) error {
	return patiently(func() error { return os.Rename(from, to) })
}

//go:build !linux

package idle

// releaseProgram leaves the program's pages to the system, which trims idle processes by itself.
func releaseProgram() {}

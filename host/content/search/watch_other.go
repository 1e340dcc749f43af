//go:build !linux

package search

// watcher sees nothing here, so each search compares the whole folder. Watching would hold every note open on macOS,
// and on Windows keep its folders from being renamed.
type watcher struct{}

func (*watcher) changes(string) []string { return []string{"."} }

func (*watcher) add(_, _ string) {}

func (*watcher) close() {}

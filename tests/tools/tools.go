// Package tools finds the outside programs that tests drive.
package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Need returns the path of a program, preferring the pinned copy under .tools.
// Without it the test skips, except under CI, where nothing may go untested.
func Need(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range []string{"bin", "conda/bin", "lint/bin", "node_modules/.bin", name + "/node_modules/.bin"} {
		if path, err := exec.LookPath(filepath.Join(Root(t), ".tools", dir, name)); err == nil {
			return path
		}
	}
	// An agent on PATH is the developer's own, of an unknown version.
	if path, err := exec.LookPath(name); err == nil && name != "claude" && name != "codex" && name != "gemini" {
		return path
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing: .ci/run must install it", name)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	t.Fatalf("no go.mod above the working directory (%v)", err)
	return ""
}

package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"bridge/tests/tools"
)

// BuiltVar names a folder of programs that are already built, for a system with no Go, such as Wine.
const BuiltVar = "BRIDGE_TEST_BUILT"

var built sync.Map // package path to func() error

// Program builds a main package once per test process and returns its path. It has the race detector if the test has.
func Program(t testing.TB, pkg string) string {
	t.Helper()
	name := filepath.Base(pkg)
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	if dir := os.Getenv(BuiltVar); dir != "" {
		return filepath.Join(dir, name)
	}
	root := tools.Root(t)
	dir, args, cgo := filepath.Join(root, ".tools", "build"), []string{"build"}, "CGO_ENABLED=0"
	if hasRaceDetector() {
		dir, args, cgo = dir+"-race", append(args, "-race"), "CGO_ENABLED=1"
	}
	path := filepath.Join(dir, name)
	build, _ := built.LoadOrStore(pkg, sync.OnceValue(func() error {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		// Several test packages build at once.
		lock := flock.New(path + ".lock")
		if err := lock.Lock(); err != nil {
			return err
		}
		defer func() { _ = lock.Close() }()
		cmd := exec.Command("go", append(args, "-ldflags=-s -w", "-o", path, pkg)...)
		cmd.Dir, cmd.Env, cmd.Stderr = root, append(os.Environ(), cgo), os.Stderr
		return cmd.Run()
	}))
	if err := build.(func() error)(); err != nil {
		t.Fatalf("building %s: %v", pkg, err)
	}
	return path
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

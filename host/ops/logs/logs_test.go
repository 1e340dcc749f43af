package logs

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	// lumberjack never ends the goroutine that deletes old files.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("gopkg.in/natefinch/lumberjack%2ev2.(*Logger).millRun"))
}

func open(t *testing.T, terminal io.Writer) (*Logs, string) {
	dir := t.TempDir()
	l := Open(dir, strings.NewReplacer("SECRET", "[redacted]").Replace, terminal)
	t.Cleanup(func() {
		if err := l.Close(); err != nil {
			t.Error(err)
		}
	})
	return l, dir
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryRecordIsRedactedAndPrivate(t *testing.T) {
	var terminal strings.Builder
	l, dir := open(t, &terminal)
	for _, logger := range []*slog.Logger{l.Main, l.Messages} {
		logger.With("bound", "SECRET").Warn("a\nSECRET", "err", errors.New("SECRET"), "nested", map[string]string{"k": "SECRET"}, "SECRET", 1)
	}
	for _, text := range []string{read(t, dir, "bridge.log"), read(t, dir, "messages.log"), terminal.String()} {
		if strings.Count(text, "[redacted]") != 5 || strings.Count(text, "\n") != 1 {
			t.Errorf("logged %q", text)
		}
	}
	if !json.Valid([]byte(read(t, dir, "messages.log"))) {
		t.Error("messages.log is not JSON")
	}
	if info, err := os.Stat(filepath.Join(dir, "messages.log")); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
}

func TestLevels(t *testing.T) {
	var terminal strings.Builder
	l, dir := open(t, &terminal)
	l.Main.Debug("detail")
	l.Main.Info("news")
	if got := read(t, dir, "bridge.log"); !strings.Contains(got, "detail") || terminal.Len() > 0 {
		t.Errorf("file %q, terminal %q", got, terminal.String())
	}
}

func TestLargeRecordsAreCutAndFilesRotate(t *testing.T) {
	l, dir := open(t, nil)
	l.Messages.Info("huge", "text", strings.Repeat("a", fileMegabytes<<20))
	if size := len(read(t, dir, "messages.log")); size < maxValue || size > 2*maxValue {
		t.Errorf("the record has %d bytes", size)
	}
	for range fileMegabytes << 20 / maxValue {
		l.Messages.Info("large", "text", strings.Repeat("a", maxValue))
	}
	if names, _ := filepath.Glob(filepath.Join(dir, "messages*.log")); len(names) != 2 {
		t.Errorf("files: %q", names)
	}
}

func TestALateRecordOpensNothing(t *testing.T) {
	l, dir := open(t, nil)
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	l.Main.Error("late")
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("files: %v", entries)
	}
}

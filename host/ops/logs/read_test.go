package logs

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTailStartsAtALine(t *testing.T) {
	long := strings.Repeat("x", 200<<10) + "\n"
	for _, c := range []struct {
		text, want string
		lines      int
	}{
		{"a\nb\nc\n", "b\nc\n", 2}, {"a\nb\nc", "c", 1}, {"a\n", "a\n", 9}, {"a\n", "", 0}, {"", "", 3}, {"\n\n", "\n", 1},
		{"a\n" + long + "b\n", long + "b\n", 2},
	} {
		var got strings.Builder
		reader := Reader{Path: filepath.Join(t.TempDir(), MainFile), To: &got}
		if err := errors.Join(os.WriteFile(reader.Path, []byte(c.text), 0o600), reader.Tail(c.lines)); err != nil || got.String() != c.want {
			t.Errorf("%d lines of %.20q are %.20q (%v)", c.lines, c.text, got.String(), err)
		}
	}
}

func TestFollowMissesNothingAcrossARotation(t *testing.T) {
	dir := t.TempDir()
	from, to := io.Pipe()
	reader := Reader{Path: filepath.Join(dir, MainFile), To: to}
	old := filepath.Join(dir, "bridge-2027-01-01T00-00-00.000.log")
	err := errors.Join(os.WriteFile(reader.Path, []byte("seen\n"), 0o600), reader.Tail(0),
		os.WriteFile(reader.Path, []byte("seen\nlast\n"), 0o600), os.Rename(reader.Path, old),
		os.WriteFile(reader.Path, []byte("the first of the next\n"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go func() { to.CloseWithError(reader.Follow(ctx)) }()
	var got []string
	for lines := bufio.NewScanner(from); lines.Scan(); {
		if got = append(got, lines.Text()); len(got) == 2 {
			cancel()
		}
	}
	if strings.Join(got, "|") != "last|the first of the next" {
		t.Errorf("got %q", got)
	}
}

func TestPruneRemovesOldRecordsAndAFollowerRepeatsNone(t *testing.T) {
	l, dir := open(t, nil)
	const old = `{"time":"2020-01-01T00:00:00.5+01:00","text":"old"}` + "\n"
	for name, text := range map[string]string{MessagesFile: old + old, "messages-1.log": old, MainFile: "time=2020-01-01T00:00:00.000Z msg=old\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	l.Main.Info("recent")
	l.Messages.Info("recent")
	from, to := io.Pipe()
	reader := Reader{Path: filepath.Join(dir, MessagesFile), To: to}
	if err := errors.Join(reader.Tail(0), l.Prune(time.Now().Add(-time.Hour))); err != nil {
		t.Fatal(err)
	}
	l.Messages.Info("later")
	left, _ := os.ReadDir(dir)
	text := read(t, dir, MainFile) + read(t, dir, MessagesFile)
	if len(left) != 2 || strings.Contains(text, "old") || strings.Count(text, "recent") != 2 || !strings.Contains(text, "later") {
		t.Errorf("%v are left, with:\n%s", left, text)
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	go func() { to.CloseWithError(reader.Follow(ctx)) }()
	if line, _ := bufio.NewReader(from).ReadString('\n'); !strings.Contains(line, "later") {
		t.Errorf("the follower went on with %q", line)
	}
	cancel()
	_, _ = io.Copy(io.Discard, from)
}

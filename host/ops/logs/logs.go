// Package logs keeps the bridge's two rotating log files. Every record passes a redactor on its way to the disk.
package logs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/clip"
)

// The names of the files.
const (
	MainFile     = "bridge.log"
	MessagesFile = "messages.log"
	CrashFile    = "crash.log" // the service's panics
)

const (
	fileMegabytes = 10
	oldFiles      = 3
	// maxValue bounds one text in a record, because a record larger than a file would be refused whole.
	maxValue = 256 << 10
)

// Logs is the pair of loggers.
type Logs struct {
	Main     *slog.Logger // bridge.log, as text
	Messages *slog.Logger // messages.log, as JSON lines

	mainFile, messageFile *file
}

// Open returns loggers that write in dir. A file is made on its first record, private to the user (on Windows by
// inheriting from dir), and rotates at 10 MB with three old files kept. bridge.log keeps every level, and its warnings
// and errors also go to terminal, unless that is nil.
func Open(dir string, redact func(string) string, terminal io.Writer) *Logs {
	mainFile, messageFile := newFile(dir, MainFile), newFile(dir, MessagesFile)
	// Texts are redacted before they are escaped or cut, and whole lines after, which covers keys and nested values.
	handling := func(level slog.Level) *slog.HandlerOptions {
		return &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr { return clean(a, redact) }}
	}
	var handler slog.Handler = slog.NewTextHandler(redacting{mainFile, redact}, handling(slog.LevelDebug))
	if terminal != nil {
		handler = slog.NewMultiHandler(handler, slog.NewTextHandler(redacting{terminal, redact}, handling(slog.LevelWarn)))
	}
	return &Logs{
		Main:     slog.New(handler),
		Messages: slog.New(slog.NewJSONHandler(redacting{messageFile, redact}, handling(slog.LevelInfo))),
		mainFile: mainFile, messageFile: messageFile,
	}
}

// Close closes the files. Later records are dropped. lumberjack keeps one idle goroutine for each file that was
// written, which a leak check must ignore.
func (l *Logs) Close() error { return errors.Join(l.mainFile.close(), l.messageFile.close()) }

func clean(a slog.Attr, redact func(string) string) slog.Attr {
	if a.Value.Kind() != slog.KindString {
		return a
	}
	text := redact(a.Value.String())
	if len(text) > maxValue {
		text = clip.Start(text, maxValue) + "…"
	}
	return slog.String(a.Key, text)
}

// redacting relies on slog's handlers writing each record in one call.
type redacting struct {
	to     io.Writer
	redact func(string) string
}

func (r redacting) Write(record []byte) (int, error) {
	_, err := io.WriteString(r.to, r.redact(string(record)))
	return len(record), err
}

// file stays closed once closed, where lumberjack alone would reopen for a late record.
type file struct {
	mu     sync.Mutex
	out    *lumberjack.Logger
	closed bool
}

func newFile(dir, name string) *file {
	return &file{out: &lumberjack.Logger{Filename: filepath.Join(dir, name), MaxSize: fileMegabytes, MaxBackups: oldFiles}}
}

func (f *file) Write(record []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return len(record), nil
	}
	return f.out.Write(record)
}

func (f *file) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	return f.out.Close()
}

// Prune removes the records from before a time, from the current files and the rotated ones.
func (l *Logs) Prune(before time.Time) error {
	return errors.Join(l.mainFile.prune(before), l.messageFile.prune(before))
}

func (f *file) prune(before time.Time) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.out.Close() // the next record opens the file again
	for _, path := range append(rotated(f.out.Filename), f.out.Filename) {
		if problem := dropOld(path, before); !errors.Is(problem, fs.ErrNotExist) {
			err = errors.Join(err, problem)
		}
	}
	return err
}

// dropOld cuts a file's start, up to its first record that is not from before a time. A file with none is removed.
func dropOld(path string, before time.Time) error {
	all, err := os.ReadFile(path)
	rest := all
	for len(rest) > 0 && timeOf(rest).Before(before) {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	switch {
	case err != nil || len(rest) == len(all):
		return err
	case len(rest) == 0:
		return os.Remove(path)
	}
	return atomicfile.Write(path, rest)
}

// timeOf reads the time that a record of either log begins with. What has none, such as half a record, counts as old.
func timeOf(record []byte) time.Time {
	text := bytes.TrimPrefix(bytes.TrimPrefix(record, []byte(`{"time":"`)), []byte("time="))
	at, _ := time.Parse(time.RFC3339, string(text[:max(0, bytes.IndexAny(text, `" `))]))
	return at
}

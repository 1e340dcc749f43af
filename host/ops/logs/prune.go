package logs

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"time"

	"bridge/host/sys/atomicfile"
)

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
	text, err := os.ReadFile(path) // rotation keeps it small
	old := 0
	for line := range bytes.Lines(text) {
		if !timeOf(line).Before(before) {
			break
		}
		old += len(line)
	}
	switch {
	case err != nil || old == 0:
		return err
	case old == len(text):
		return os.Remove(path)
	}
	return atomicfile.Write(path, text[old:])
}

// timeOf reads the time that a record of either log begins with. What has none, such as half a record, counts as old.
func timeOf(record []byte) time.Time {
	text := bytes.TrimPrefix(bytes.TrimPrefix(record, []byte(`{"time":"`)), []byte("time="))
	at, _ := time.Parse(time.RFC3339, string(text[:max(0, bytes.IndexAny(text, `" `))]))
	return at
}

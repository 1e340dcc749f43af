package directives

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"bridge/host/sys/atomicfile"
)

// appender adds entries to the ends of both files, and knows enough of them not to read them again for each.
type appender struct {
	Book
	file, ledger fs.FileInfo       // as it left them
	ids          map[string]string // by key
	taken        names
	gap, ending  string
}

// lastAppender serves for as long as nobody else writes either file. Listing and verifying never rely on it.
var lastAppender atomic.Pointer[appender]

// appender returns the last one, or else reads both files and leaves them fit to be added to. It needs the lock.
func (b Book) appender() (*appender, error) {
	if a := lastAppender.Swap(nil); a != nil && a.Book == b && unchanged(b.Path, a.file) && unchanged(b.ledgerPath(), a.ledger) {
		return a, nil
	}
	s, err := b.load()
	if err != nil {
		return nil, err
	}
	if err := s.settle(); err != nil {
		return nil, err
	}
	// Writing them anew makes the file UTF-8, and rids the ledger of a line that was cut short.
	if err := errors.Join(write(b.Path, s.file), s.saveLedger()); err != nil {
		return nil, err
	}
	a := &appender{Book: b, ids: map[string]string{}, taken: names{}, gap: gap(s.file), ending: lineEnding(s.file)}
	for _, r := range s.ledger {
		a.ids[r.Key] = a.taken.next(r.order)
	}
	return a, nil
}

func unchanged(path string, before fs.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, before) && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}

// add takes the three steps that settle describes.
func (a *appender) add(key string, o order) (id string, err error) {
	if id, known := a.ids[key]; known {
		return id, nil
	}
	announcement := ledgerLine(receipt{key, o, true})
	if a.ledger, err = extend(a.ledgerPath(), announcement); err != nil {
		return "", err
	}
	if a.file, err = extend(a.Path, entryText(a.gap, o, a.ending)); err != nil {
		// One that is reported as failed must not stay announced, or it would turn up with the next.
		return "", errors.Join(err, os.Truncate(a.ledgerPath(), a.ledger.Size()-int64(len(announcement))))
	}
	if a.ledger, err = extend(a.ledgerPath(), ledgerLine(receipt{Key: key})); err != nil {
		return "", err
	}
	id = a.taken.next(o)
	a.ids[key], a.gap = id, "\n"
	lastAppender.Store(a)
	return id, nil
}

func ledgerLine(r receipt) string {
	data, _ := json.Marshal(r) // plain data
	return string(data) + "\n"
}

// extend puts text on disk at the end of a file, or leaves the file as it was.
func extend(path, text string) (fs.FileInfo, error) {
	if info, err := os.Stat(path); err == nil && info.Size()+int64(len(text)) > maxFile {
		return nil, tooLarge(path)
	}
	open := func(flag int) (*os.File, error) { return os.OpenFile(path, flag, 0) }
	if err := atomicfile.Append(open, strings.NewReader(text)); err != nil {
		return nil, err
	}
	return os.Stat(path)
}

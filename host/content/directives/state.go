package directives

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
)

const maxFile = 64 << 20

// receipt is the ledger's record of one directive.
type receipt struct {
	Key string `json:"key"`
	order
	Pending bool `json:"pending,omitempty"` // not yet known to be in the file
}

// state is both files, as read under the lock.
type state struct {
	Book
	file     string
	sections []section
	ledger   []receipt
}

func (b Book) ledgerPath() string { return filepath.Join(b.StateDir, "directives.json") }

// exclusively keeps other processes and goroutines out while do runs.
func (b Book) exclusively(ctx context.Context, do func() error) error {
	unlock, err := files.Lock(ctx, filepath.Join(b.StateDir, "directives.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

func (b Book) locked(ctx context.Context, do func(*state) error) error {
	return b.exclusively(ctx, func() error {
		s, err := b.load()
		if err != nil {
			return err
		}
		return do(s)
	})
}

func (b Book) load() (*state, error) {
	file, err := b.readFile()
	if err != nil {
		return nil, err
	}
	ledger, err := os.ReadFile(b.ledgerPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s := &state{Book: b, file: file, sections: parse(file)}
	if s.ledger, err = parseLedger(ledger); err != nil {
		return nil, fmt.Errorf("the ledger %s is damaged, restore it or move it away: %w", b.ledgerPath(), err)
	}
	return s, nil
}

// parseLedger reads a list of receipts, and the lines that Append has added since: one announces an entry, and the
// next confirms it. A last line that a crash cut short counts as never written.
func parseLedger(data []byte) (ledger []receipt, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&ledger); err != nil && len(data) > 0 {
		return nil, err
	}
	for line := range bytes.Lines(bytes.TrimLeft(data[decoder.InputOffset():], "\r\n")) {
		var r receipt
		if !bytes.HasSuffix(line, []byte("\n")) {
			break
		} else if err := json.Unmarshal(line, &r); err != nil {
			return nil, err
		}
		if r.Pending {
			ledger = append(ledger, r)
		} else if last := len(ledger) - 1; last >= 0 && ledger[last].Key == r.Key {
			ledger[last].Pending = false
		}
	}
	return ledger, nil
}

// settle finishes the last Append: the ledger announces an entry, the file gets it, the ledger confirms it. So a
// crash between the steps neither doubles the entry nor looks like an edit.
func (s *state) settle() error {
	last := len(s.ledger) - 1
	if last < 0 || !s.ledger[last].Pending {
		return nil
	}
	if pair(s.received(), s.found())[last] < 0 {
		if err := s.saveFile(withEntry(s.file, s.ledger[last].order)); err != nil {
			return err
		}
	}
	s.ledger[last].Pending = false
	return s.saveLedger()
}

func (s *state) found() []order {
	orders := make([]order, len(s.sections))
	for i, section := range s.sections {
		orders[i] = section.order
	}
	return orders
}

func (s *state) received() []order {
	orders := make([]order, len(s.ledger))
	for i, receipt := range s.ledger {
		orders[i] = receipt.order
	}
	return orders
}

func (s *state) saveFile(file string) error {
	s.file, s.sections = file, parse(file)
	return write(s.Path, file)
}

func (s *state) saveLedger() error {
	data, _ := json.MarshalIndent(s.ledger, "", " ") // plain data
	return write(s.ledgerPath(), string(data)+"\n")
}

// readFile returns the directives file as UTF-8 with LF or CRLF line ends. It is empty if only it, and not its folder, is missing.
func (b Book) readFile() (string, error) {
	if err := b.Check(); err != nil {
		return "", err
	}
	text, err := files.ReadText(b.Path, maxFile)
	if errors.Is(err, files.ErrTooLarge) {
		return "", tooLarge(b.Path)
	} else if err != nil {
		return "", err
	}
	text = strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text)
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("line %d of %s is not UTF-8 text: save the file as UTF-8", number, b.Path)
		}
	}
	return text, nil
}

func tooLarge(path string) error {
	return fmt.Errorf("%s is full at %d MB: move the directives file and its ledger away to start afresh", path, maxFile>>20)
}

func write(path, content string) error {
	if len(content) > maxFile {
		return tooLarge(path)
	}
	return atomicfile.WriteThrough(path, []byte(content))
}

// Check fails if the folder of the file is gone, as a renamed vault or an unplugged disk is. The folder is never made,
// since a new one would pass for the real one.
func (b Book) Check() error {
	if _, err := os.Stat(b.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := filepath.Dir(b.Path)
	if target, err := os.Readlink(b.Path); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		dir = filepath.Dir(target)
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the directives folder %s does not exist: bring it back, create it, or correct BRIDGE_DIRECTIVES_FILE", dir)
	} else if err == nil && len(entries) == 0 && b.used() { // a disk that is not mounted leaves an empty folder
		return fmt.Errorf("the directives folder %s is empty: mount its disk, or put any file there to use it as it is", dir)
	}
	return err
}

// used reports whether the ledger may hold a directive.
func (b Book) used() bool {
	data, _ := os.ReadFile(b.ledgerPath())
	ledger, err := parseLedger(data)
	return err != nil || len(ledger) > 0
}

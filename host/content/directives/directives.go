// Package directives keeps the owner's standing orders in a Markdown file that people and agents read, and a private
// ledger of what was received, against which that file can be checked.
package directives

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxText = 256 << 10
	maxAck  = 4 << 10
)

// ErrUnknownID means that no entry has the given id.
var ErrUnknownID = errors.New("no such directive")

// Book is a directives file and its ledger. Any number of processes may use one at once.
type Book struct {
	Path     string // the Markdown file
	StateDir string // holds the ledger and the lock
}

// Entry is one directive.
type Entry struct {
	ID       string    `json:"id" doc:"A short name that never changes."`
	At       time.Time `json:"at" doc:"When it was received, to the minute."`
	Text     string    `json:"text" doc:"The owner's exact words."`
	Acks     []string  `json:"acks,omitempty" doc:"The acknowledgements, oldest first."`
	Received bool      `json:"received" doc:"False if the entry was written or changed by editing the file."`
}

// Append adds text as the newest entry and returns its id once it is on disk. The key names the message that it
// came from: a key seen before adds nothing and returns the same id.
func (b Book) Append(ctx context.Context, key string, at time.Time, text string) (id string, err error) {
	if key == "" {
		return "", errors.New("a directive needs a key that names its message")
	}
	if err := checkText("directive", text, maxText); err != nil {
		return "", err
	}
	err = b.exclusively(ctx, func() error {
		a, err := b.appender()
		if err == nil {
			id, err = a.add(key, order{at.UTC().Format(timeLayout), text})
		}
		return err
	})
	return id, err
}

// Withdraw takes the directive that was appended under key out of the file and the ledger, and reports whether there
// was one. An entry that someone has changed in the file stays there, as no order. After a crash, call it again.
func (b Book) Withdraw(ctx context.Context, key string) (found bool, err error) {
	err = b.locked(ctx, func(s *state) error {
		i := slices.IndexFunc(s.ledger, func(r receipt) bool { return r.Key == key })
		if found = i >= 0 && key != ""; !found {
			return nil
		}
		withdrawn := s.ledger[i].order
		s.ledger = slices.Delete(s.ledger, i, i+1)
		// It is paired last, so that a second try cannot take its twin's entry.
		if at := pair(append(s.received(), withdrawn), s.found())[len(s.ledger)]; at >= 0 {
			if err := s.saveFile(without(s.file, s.sections[at])); err != nil {
				return err
			}
		}
		return s.saveLedger()
	})
	return found, err
}

// Retire takes an entry out of the file and the ledger, and returns it. After a crash, call it again.
func (b Book) Retire(ctx context.Context, id string) (retired Entry, err error) {
	err = b.locked(ctx, func(s *state) error {
		if err := s.settle(); err != nil {
			return err
		}
		at, receipt := slices.Index(ids(s.found()), id), slices.Index(ids(s.received()), id)
		if at < 0 && receipt < 0 {
			return fmt.Errorf("%w: %.40q", ErrUnknownID, id)
		}
		if at >= 0 {
			section := s.sections[at]
			retired = Entry{id, parseTime(section.At), section.Text, section.acks, false}
			if err := s.saveFile(without(s.file, section)); err != nil || receipt < 0 {
				return err
			}
		}
		retired = Entry{id, parseTime(s.ledger[receipt].At), s.ledger[receipt].Text, retired.Acks, true}
		s.ledger = slices.Delete(s.ledger, receipt, receipt+1)
		return s.saveLedger()
	})
	return retired, err
}

// List returns the file's entries, oldest first: all of them, or only those with no acknowledgement.
func (b Book) List(ctx context.Context, onlyUnacked bool) ([]Entry, error) {
	entries := []Entry{}
	// Every run asks, and most owners have no directives.
	if _, err := os.Stat(b.Path); errors.Is(err, fs.ErrNotExist) && !b.used() {
		return entries, nil
	}
	err := b.locked(ctx, func(s *state) error {
		found := s.found()
		source := pair(found, s.received())
		for i, id := range ids(found) {
			if section := s.sections[i]; !onlyUnacked || len(section.acks) == 0 {
				entries = append(entries, Entry{id, parseTime(section.At), section.Text, section.acks, source[i] >= 0})
			}
		}
		return nil
	})
	return entries, err
}

// Ack adds text to an entry as one "> ack:" line. Line breaks become spaces, and the same text is not added twice.
func (b Book) Ack(ctx context.Context, id, text string) error {
	if err := checkText("acknowledgement", text, maxAck); err != nil {
		return err
	}
	text = strings.Join(strings.Fields(text), " ")
	return b.exclusively(ctx, func() error {
		file, err := b.readFile()
		if err != nil {
			return err
		}
		s := state{sections: parse(file)}
		i := slices.Index(ids(s.found()), strings.ToLower(id))
		if i < 0 {
			return fmt.Errorf("%w: %.40q; `bridge directives` lists the ids", ErrUnknownID, id)
		}
		if slices.Contains(s.sections[i].acks, text) {
			return nil
		}
		return write(b.Path, withAck(file, s.sections[i], text))
	})
}

func checkText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return fmt.Errorf("the %s is longer than %d KB: shorten it", what, limit>>10)
	case strings.TrimSpace(text) == "":
		return fmt.Errorf("the %s is empty", what)
	case !utf8.ValidString(text):
		return fmt.Errorf("the %s is not UTF-8 text", what)
	}
	return nil
}

// parseTime gives the zero time for an impossible date, which only an edit can have put there.
func parseTime(at string) time.Time {
	parsed, _ := time.Parse(timeLayout, at)
	return parsed
}

// Request is all that an agent may ask of a Book: a list, or one acknowledgement.
type Request struct {
	Unacked bool   `json:"unacked,omitempty"`
	Ack     bool   `json:"ack,omitempty" tool:""`
	ID      string `json:"id,omitempty" tool:""`
	Text    string `json:"text,omitempty" tool:""`
}

// Serve carries out a request. An acknowledgement returns no entries.
func (b Book) Serve(ctx context.Context, r Request) ([]Entry, error) {
	if r.Ack {
		return nil, b.Ack(ctx, r.ID, r.Text)
	}
	return b.List(ctx, r.Unacked)
}

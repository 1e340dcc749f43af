package outbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"unicode/utf8"

	"bridge/host/chat/telegram"
)

const maxCaption = 1024

// File is a file to send.
type File struct {
	Name    string
	As      string // "document" (the default), "photo" or "voice"
	Content io.Reader
}

// SendFile keeps a copy of the file, queues it and returns its id. The text is its caption, or goes first when long.
func (o *Outbox) SendFile(by Author, m Message, file File) (int64, error) {
	parts, err := o.parts(m)
	if err != nil {
		return 0, err
	}
	r := &row{kind: kindFile, Place: m.Place, body: body{
		FileName: file.Name, FileAs: cmp.Or(file.As, "document"),
		Silent: m.Silent, ReplyTo: m.ReplyTo, Buttons: m.Buttons, Origin: m.Origin,
	}}
	if len(parts) == 1 && utf8.RuneCountInString(parts[0].Text) <= maxCaption {
		r.Text, r.Entities = parts[0].Text, parts[0].Entities
	} else if len(parts) > 0 {
		m.Buttons = nil
		if _, err := o.Send(by, m); err != nil {
			return 0, err
		}
		r.Silent = true // its text has rung
	}
	r.id = o.nextID()
	if err := o.spool(r, file.Content); err != nil {
		_ = os.Remove(o.spooled(r)) // it may not exist
		return 0, err
	}
	return o.add(by, by.Cause(fmt.Sprint(kindFile, m.Place, file.Name, m.Text)), r)
}

func (o *Outbox) spooled(r *row) string { return filepath.Join(o.Spool, strconv.FormatInt(r.id, 10)) }

func (o *Outbox) spool(r *row, content io.Reader) error {
	if err := os.MkdirAll(o.Spool, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(o.spooled(r), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(content, telegram.MaxUpload+1))
	switch {
	case err != nil:
	case size == 0:
		err = fmt.Errorf("%s is empty, and Telegram takes no empty file", r.FileName)
	case size > telegram.MaxUpload:
		err = fmt.Errorf("%s is over Telegram's limit of 50 MB", r.FileName)
	default:
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// sweepSpool removes copies whose row was never committed.
func (o *Outbox) sweepSpool(open []*row) {
	entries, _ := os.ReadDir(o.Spool) // absent until the first file
	for _, entry := range entries {
		path := filepath.Join(o.Spool, entry.Name())
		if !slices.ContainsFunc(open, func(r *row) bool { return o.spooled(r) == path }) {
			_ = os.Remove(path) // tried again at the next start
		}
	}
}

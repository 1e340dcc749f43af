package notes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"bridge/host/sys/fault"
)

const captureKind = "capture"

// Filing is what a capture run has to say about its note. It holds no path.
type Filing struct {
	Title   string   `json:"title" doc:"Goes into the front matter and, made safe, the file name."`
	Summary string   `json:"summary" doc:"Markdown, placed above the raw content."`
	Tags    []string `json:"tags,omitempty" doc:"Added to the note's tags."`
}

// Capture saves something shared as a raw note in the inbox, always as untrusted text. It needs a
// key, by which Complete finds it. A repeat of the same version reports the note as it now is. Another
// version, or more attachments, make a new note, which replaces a raw one that the owner has not touched.
func (f Folder) Capture(ctx context.Context, n Note, version string) (Saved, error) {
	if n.Key == "" {
		return Saved{}, fault.New(NoCapture, "a capture needs a key")
	}
	n.Untrusted = true
	return f.locked(ctx, func(v *vault) (Saved, error) {
		record := f.record(captureKind, n.Key)
		old, found, err := v.recall(record)
		if err != nil || found && old.Version == version && old.Files >= len(n.Attachments) {
			return Saved{Path: old.Path, Repeat: found, Raw: old.Raw}, err
		}
		return v.commit(record, func(v *vault) (write, error) {
			// With the mark no later note takes this name if the owner moves this one away.
			w, err := f.planNew(v, n, " "+digest(fmt.Sprint(n.Key, version, len(n.Attachments)))[:6])
			if w.Raw, w.Version, w.Files = true, version, len(n.Attachments); old.Raw {
				w.Replaces, w.ReplacesSum = old.Path, digest(old.Data)
			}
			return w, err
		})
	})
}

// Complete gives a captured note its title, summary and tags, all made inert, and a name to match.
// The raw content and the owner's edits follow the summary. If the owner has moved the raw note,
// it is left alone and the content as captured is used. Only the first call for a key writes.
func (f Folder) Complete(ctx context.Context, key string, filing Filing) (Saved, error) {
	return f.locked(ctx, func(v *vault) (Saved, error) {
		record := f.record(captureKind, key)
		raw, found, err := v.recall(record)
		switch {
		case err != nil:
			return Saved{}, err
		case !found:
			return Saved{}, fault.New(NoCapture, "nothing was captured under the key %q", key)
		case !raw.Raw:
			return Saved{Path: raw.Path, Repeat: true}, nil
		}
		return v.commit(record, func(v *vault) (write, error) { return f.planFiling(v, raw, filing) })
	})
}

func (f Folder) planFiling(v *vault, raw write, filing Filing) (write, error) {
	dir := path.Dir(raw.Path)
	n, _, err := f.prepare(v, Note{Title: filing.Title, Text: filing.Summary, Tags: filing.Tags, Untrusted: true}, dir)
	if err != nil {
		return write{}, err
	}
	w := write{New: true, Version: raw.Version, Files: raw.Files}
	current, err := v.read(raw.Path)
	switch {
	case err == nil:
		w.Replaces, w.ReplacesSum = raw.Path, digest(current)
	case errors.Is(err, fs.ErrNotExist):
		current = raw.Data
	default:
		return write{}, err
	}
	d := parseDocument(current)
	// A title that differs from the captured one is the owner's, and wins.
	if title := d.field("title").Value; title == "" || title == raw.Title {
		d.setText("title", n.Title)
	}
	d.addTags(n.Tags)
	if n.Text != "" {
		d.body = paragraphs(n.Text, "---", d.body)
	}
	if w.Data, err = d.render(); err != nil {
		return write{}, err
	}
	w.Path, err = v.freeName(path.Join(dir, noteName(raw.Time, cmp.Or(d.field("title").Value, n.Text))))
	return w, err
}

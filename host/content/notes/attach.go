package notes

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bridge/host/sys/fault"
)

const (
	attachmentsDir = "attachments"
	// embeddedTypes are shown in the note; anything else is only linked.
	embeddedTypes = ".jpg .jpeg .png .gif .webp .avif .ogg .mp3 .m4a .wav .flac .mp4 .mov .webm"
	// liveTypes act as soon as Obsidian or Explorer sees them, so they are stored as text.
	liveTypes = ".md .markdown .mdx .canvas .base .excalidraw .lnk .url .scf"
)

// Attachment is a local file to keep with a note.
type Attachment struct {
	Path string `json:"path" doc:"The file to copy."`
	Name string `json:"name,omitempty" doc:"The name its sender gave it, which is made safe."`
}

// attach copies a file below dir and returns a Markdown link to it from there. The name carries a
// digest of the content, so a repeat finds its copy and different files never meet.
func (v *vault) attach(dir string, a Attachment) (string, error) {
	if info, err := os.Stat(a.Path); err != nil {
		return "", fault.New(BadAttachment, "cannot read the attachment: %w", err)
	} else if !info.Mode().IsRegular() || info.Size() > maxAttachmentBytes {
		return "", fault.New(BadAttachment, "the attachment %s must be a file of at most %d GB", a.Path, maxAttachmentBytes>>30)
	}
	source, err := os.Open(a.Path)
	if err != nil {
		return "", fault.New(BadAttachment, "cannot read the attachment: %w", err)
	}
	defer func() { _ = source.Close() }()

	// Under the lock one name serves, and what a crash left there is cleared by the next copy.
	partial := path.Join(dir, attachmentsDir, ".partial")
	if err := v.makeDirs(path.Dir(partial)); err != nil {
		return "", err
	}
	_ = v.root.Remove(partial)
	defer func() { _ = v.root.Remove(partial) }()
	sum := sha256.New()
	if err := v.put(partial, true, io.TeeReader(source, sum)); err != nil {
		return "", err
	}
	label, ext := attachmentName(cmp.Or(a.Name, filepath.Base(a.Path)))
	name := fmt.Sprintf("%s-%x%s", strings.ReplaceAll(label, ".", "-"), sum.Sum(nil)[:6], ext)
	target := path.Join(dir, attachmentsDir, name)
	if _, err := v.root.Lstat(target); err != nil {
		if err := v.root.Rename(partial, target); err != nil {
			return "", err
		}
		syncDirs(v.folders(target)...)
	}
	link := fmt.Sprintf("[%s%s](%s/%s)", label, ext, attachmentsDir, url.PathEscape(name))
	if slices.Contains(strings.Fields(embeddedTypes), ext) {
		link = "!" + link
	}
	return link, nil
}

func attachmentName(name string) (label, ext string) {
	ext = path.Ext(name)
	if len(ext) < 2 || len(ext) > 11 || strings.Trim(strings.ToLower(ext[1:]), "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		ext = ""
	}
	label, ext = cmp.Or(stem(strings.TrimSuffix(name, ext)), "file"), strings.ToLower(ext)
	if ext == ".oga" {
		ext = ".ogg" // Obsidian does not know Telegram's name for it
	}
	if slices.Contains(strings.Fields(liveTypes), ext) {
		ext += ".txt"
	}
	return label, ext
}

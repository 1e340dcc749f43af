package capture

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/content/media"
	"bridge/host/sys/proc"
	"bridge/host/sys/secret"
)

// What a run that files is shown of the files in its message and behind its links.
const (
	maxFiles         = 50
	maxPictures      = 30
	maxPictureBytes  = 50 << 20 // engines scale them down
	maxDocumentBytes = 20 << 20 // of the PDFs that go as they are
	pagesPictured    = 10
	popplerTime      = 30 * time.Second
)

// room is what is left of those limits.
type room struct {
	files, pictures             int
	pictureBytes, documentBytes int64
}

// readAttachments moves the paths of files into readings, which open then judges.
func (d *Service) readAttachments(ctx context.Context, run *runs.Active, files []chat.Attachment) (readings []*Reading) {
	for i, file := range files {
		if files[i].Path = ""; file.Path == "" || slices.Contains([]string{"voice", "audio", "video"}, file.Kind) {
			continue
		}
		r := &Reading{File: cmp.Or(file.Name, file.Kind)}
		if secret.Is(file.Path) {
			r.Blocked = media.Private
		} else if err := d.obeyRules(ctx, run, "poll", agent.Read, file.Path); err != nil {
			r.Blocked, r.Detail = media.Failed, err.Error()
		} else {
			r.Path = file.Path
		}
		readings = append(readings, r)
	}
	return readings
}

// open turns the file of a reading into text or pages. It keeps its path only if the agent is to be shown it as it is.
func (d *Service) open(ctx context.Context, r *Reading, left *room) {
	path := r.Path
	start, size, err := peek(path)
	kind := http.DetectContentType(start)
	r.Path = ""
	switch left.files--; {
	case err != nil:
		r.Blocked, r.Detail = media.Failed, err.Error()
	case left.files < 0:
		r.Blocked = media.TooBig
	case strings.HasPrefix(kind, "text/"):
		r.Text, _ = media.Decode(start) // what could be decoded
		r.Text, r.Truncated = d.Config.Redact(r.Text), size > int64(len(start))
	case !media.IsShown(kind):
		r.Blocked = media.Unsupported
	case kind == pdf && d.openPDF(ctx, r, path, left):
	case kind == pdf && size <= left.documentBytes:
		r.Path, left.documentBytes = path, left.documentBytes-size
	case kind != pdf && left.takePicture(size):
		r.Path = path
	default:
		r.Blocked = media.TooBig
	}
}

const pdf = "application/pdf"

// peek returns as much of a file as a run could be given, and its whole size.
func peek(path string) (start []byte, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = file.Close() }()
	if start, err = io.ReadAll(io.LimitReader(file, 2*maxShared)); err != nil { // UTF-16 shrinks by half
		return nil, 0, err
	}
	size, err = file.Seek(0, io.SeekEnd)
	return start, size, err
}

func (left *room) takePicture(size int64) bool {
	fits := left.pictures > 0 && size <= left.pictureBytes
	if fits {
		left.pictures, left.pictureBytes = left.pictures-1, left.pictureBytes-size
	}
	return fits
}

// openPDF has Poppler give a PDF's text and pictures of its first pages, and reports whether it could. A long PDF that goes
// as it is can be more than a model takes.
func (d *Service) openPDF(ctx context.Context, r *Reading, path string, left *room) bool {
	poppler := func(args ...string) (proc.Result, error) {
		return proc.Run(ctx, proc.Spec{Args: args, Env: d.Config.ChildEnv(), Timeout: popplerTime, MaxOutput: maxShared})
	}
	out, err := poppler("pdftotext", "-enc", "UTF-8", path, "-")
	if err != nil || out.Code != 0 {
		return false
	}
	r.Text, r.Truncated = d.Config.Redact(strings.TrimSpace(out.Stdout)), out.Truncated
	if dir, err := os.MkdirTemp(filepath.Dir(path), "pages-"); err == nil && left.pictures > 0 {
		last := fmt.Sprint(min(pagesPictured, left.pictures))
		_, _ = poppler("pdftoppm", "-jpeg", "-scale-to", "1500", "-l", last, path, filepath.Join(dir, "page")) // the text may do
		pages, _ := os.ReadDir(dir)
		for _, page := range pages {
			if info, err := page.Info(); err == nil && left.takePicture(info.Size()) {
				r.Pages = append(r.Pages, picture{filepath.Join(dir, page.Name())})
			}
		}
	}
	return r.Text != "" || r.Pages != nil
}

// Package download saves the files that people send to the bot, under names that are safe on every system.
package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
	"bridge/host/sys/backoff"
	"bridge/host/sys/clip"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// TooBig is the code of the error for a file that Telegram will not hand out.
const TooBig = "too_big"

const (
	attempts     = 4
	maxStemBytes = 80
	maxWait      = 10 * time.Second // between attempts
	stall        = 30 * time.Second // without a byte
)

// Downloader fetches attachments.
type Downloader struct {
	// Open makes one attempt at a file's content, which ends with ctx.
	Open   func(ctx context.Context, fileID string) (io.ReadCloser, error)
	Redact func(string) string
	// OwnServer says that the Bot API server is not Telegram's.
	OwnServer bool

	limit int64 // telegram.MaxDownload if zero
}

// Save downloads a file into dir, which it creates, and returns the path. A file that is already there is not
// fetched again. It tries several times, and a failure never holds the token.
func (d Downloader) Save(ctx context.Context, file chat.Attachment, dir string) (string, error) {
	dest := filepath.Join(dir, name(file))
	if info, err := os.Lstat(dest); err == nil && info.Mode().IsRegular() {
		return dest, nil
	}
	for failures := 1; ; failures++ {
		err := d.attempt(ctx, file, dest, d.patience(failures))
		if err == nil {
			return dest, nil
		}
		if errors.Is(err, telegram.ErrOverLimit) {
			return "", telegram.ErrOverLimit
		}
		refusal := telegram.AsError(err)
		if refusal.Says("file is too big") {
			return "", fault.New(TooBig, "the file is over the 20 MB that Telegram lets a bot download")
		}
		passing := refusal.Status == 0 || refusal.Status == http.StatusTooManyRequests || refusal.Status >= 500 ||
			refusal.Says("temporarily unavailable")
		wait := max(refusal.RetryAfter, backoff.Delay(2*failures-1, maxWait))
		if !passing || failures == attempts || wait > maxWait || !backoff.Sleep(ctx, wait) {
			return "", errors.New(d.Redact(err.Error()))
		}
	}
}

// patience is how long the nth attempt waits for the first byte. A server in local mode gives none until it has the whole
// file, and goes on fetching between attempts.
func (d Downloader) patience(n int) time.Duration {
	if d.OwnServer {
		return stall << (2 * (n - 1))
	}
	return stall
}

func (d Downloader) attempt(ctx context.Context, file chat.Attachment, dest string, patience time.Duration) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(errors.New("the download stalled")) })
	defer watchdog.Stop()
	body, err := d.Open(ctx, file.FileID)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	limit := cmp.Or(d.limit, telegram.MaxDownload)
	if file.Size > limit {
		return telegram.ErrOverLimit
	}
	part, err := files.Create(filepath.Dir(dest), ".part-*", func(part *os.File) error {
		return files.CopyAtMost(part, watched{body, watchdog}, limit, telegram.ErrOverLimit)
	})
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(part) }()
	return os.Rename(part, dest)
}

// watched puts off a watchdog for as long as bytes keep coming.
type watched struct {
	io.Reader
	watchdog *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(stall)
	return w.Reader.Read(p)
}

// name starts with a mark of the file's id. So no two files share a name, and no sender can choose one that
// is hidden, reads as an option, names a device or is obeyed by agents.
func name(file chat.Attachment) string {
	usual := map[string]string{"photo": ".jpg", "voice": ".ogg", "video": ".mp4", "audio": ".mp3"}[file.Kind]
	given := cmp.Or(file.Name, file.Kind+usual)
	ext := path.Ext(given)
	if len(ext) > 12 {
		ext = ""
	}
	mark := sha256.Sum256([]byte(file.FileID))
	return strings.TrimRight(fmt.Sprintf("%x-%s.%s", mark[:4], plain(strings.TrimSuffix(given, ext)), plain(ext)), ".-")
}

// plain keeps the words of text, in any script, joined by hyphens.
func plain(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	return clip.Start(strings.Join(words, "-"), maxStemBytes)
}

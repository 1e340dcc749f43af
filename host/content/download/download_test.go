package download

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"bridge/host/chat"
	"bridge/host/sys/backoff"
)

func TestNamesAreSafe(t *testing.T) {
	for given, want := range map[string]string{
		"":                             "photo.jpg",
		"../../.env":                   ".env",
		"-rf $(x) `y`;\n.tar.gz":       "rf-x-y-tar.gz",
		`C:\Windows\con`:               "C-Windows-con",
		"報告 2.pdf":                     "報告-2.pdf",
		strings.Repeat("é", 99) + ".a": strings.Repeat("é", 40) + ".a",
	} {
		if got := name(chat.Attachment{Kind: "photo", FileID: "1", Name: given}); got != "6b86b273-"+want {
			t.Errorf("%q became %q", given, got)
		}
	}
}

func TestACutDownloadIsTriedAgainAndLeavesNoPart(t *testing.T) {
	opened, dir := 0, t.TempDir()
	d := Downloader{Open: func(context.Context, string) (io.ReadCloser, error) {
		if opened++; opened == 1 {
			return io.NopCloser(io.MultiReader(strings.NewReader("wh"), iotest.ErrReader(errors.New("cut")))), nil
		}
		return io.NopCloser(strings.NewReader("whole")), nil
	}}
	for range 2 {
		path, err := d.Save(t.Context(), chat.Attachment{Kind: "voice", FileID: "1"}, dir)
		data, _ := os.ReadFile(path)
		if files, _ := filepath.Glob(filepath.Join(dir, "*")); err != nil || string(data) != "whole" || len(files) != 1 || opened != 2 {
			t.Errorf("%d tries gave %q in %q: %v", opened, data, files, err)
		}
	}
}

func TestAFileThatOutgrowsTheLimitIsRefusedOnceAndLeavesNoPart(t *testing.T) {
	opened, dir := 0, t.TempDir()
	d := Downloader{limit: 1 << 10, Open: func(context.Context, string) (io.ReadCloser, error) {
		opened++
		return io.NopCloser(rand.Reader), nil
	}}
	_, err := d.Save(t.Context(), chat.Attachment{Kind: "video", FileID: "1", Size: 10}, dir)
	if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "over the limit") || opened != 1 || len(left) > 0 {
		t.Errorf("%d tries left %v: %v", opened, left, err)
	}
}

func TestAServerOfYourOwnMayTakeMinutesToFetchAFile(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		fetched := time.Now().Add(20 * time.Minute)
		d := Downloader{Redact: strings.Clone, Open: func(ctx context.Context, _ string) (io.ReadCloser, error) {
			if !backoff.Sleep(ctx, time.Until(fetched)) {
				return nil, context.Cause(ctx)
			}
			return io.NopCloser(strings.NewReader("film")), nil
		}}
		for _, d.OwnServer = range []bool{false, true} {
			if _, err := d.Save(t.Context(), chat.Attachment{Kind: "video"}, dir); (err == nil) != d.OwnServer {
				t.Errorf("with its own server %t: %v", d.OwnServer, err)
			}
		}
	})
}

package daemon

import (
	"context"
	"io"
	"net/http"

	"bridge/host/download"
	"bridge/host/telegram"
)

func (d *Daemon) setUpCapture() error {
	d.Download = download.Downloader{Open: d.openFile, Redact: d.Config.Redact}.Save
	return nil
}

func (d *Daemon) openFile(ctx context.Context, id string) (io.ReadCloser, error) {
	if client, ok := d.telegram.(*telegram.Client); ok {
		return client.Open(ctx, id)
	}
	return nil, &telegram.Error{Status: http.StatusNotFound, Description: "the console has no files"}
}

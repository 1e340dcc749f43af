package daemon

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"bridge/host/api"
	"bridge/host/capture"
	"bridge/host/download"
	"bridge/host/inbox"
	"bridge/host/runs"
	"bridge/host/telegram"
)

// downloads is the folder for files that this daemon needs only while it runs.
func (d *Daemon) downloads() string {
	if d.Console != nil {
		return filepath.Join(d.Config.Media, "console")
	}
	return filepath.Join(d.Config.Media, "daemon")
}

func (d *Daemon) setUpCapture() error {
	if err := os.RemoveAll(d.downloads()); err != nil {
		d.log.Warn("cannot remove the downloads of an earlier daemon", "error", err)
	}
	d.Download = download.Downloader{Open: d.openFile, Redact: d.Config.Redact}.Save
	d.Capture = &capture.Desk{
		Config: d.Config, State: d.dir(capture.StateFolder), Temp: d.downloads(), DB: d.DB, Download: d.Download,
		Settings: func() capture.Settings {
			g := d.scripts.Current()
			return capture.Settings{Values: g.Settings, Zone: g.Zone}
		},
	}
	d.pruners = append(d.pruners, func(before time.Time) error { return d.Capture.Prune(d.ctx, before) })
	serve(d, "note", d.Capture.Note)
	serve(d, "media", d.Capture.Link)
	serve(d, "send", d.sendParcel)
	return nil
}

// sendParcel sends to the run's own chat, which is the only one that it can reach.
func (d *Daemon) sendParcel(ctx context.Context, run *runs.Active, req capture.SendRequest) (none, error) {
	if run == nil {
		return none{}, errNoRun
	}
	parcel, err := d.Capture.Pack(run, req)
	if err == nil {
		_, err = d.Inbox.Deliver(ctx, inbox.Event{Name: api.ParcelEvent, From: run.From, Place: run.Place, Data: parcel})
	}
	return none{}, err
}

func (d *Daemon) openFile(ctx context.Context, id string) (io.ReadCloser, error) {
	if client, ok := d.telegram.(*telegram.Client); ok {
		return client.Open(ctx, id)
	}
	return nil, &telegram.Error{Status: http.StatusNotFound, Description: "the console has no files"}
}

package daemon

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/content/capture"
	"bridge/host/content/download"
	"bridge/host/script/api"
	"bridge/host/sys/fault"
)

// downloads is the folder for files that this daemon needs only while it runs.
func (d *Daemon) downloads(cfg *config.Config) string {
	if d.console != nil {
		return filepath.Join(cfg.Media, "console")
	}
	return filepath.Join(cfg.Media, "daemon")
}

func (d *Daemon) setUpCapture() {
	d.Download = download.Downloader{Open: d.openFile, Redact: d.Config.Redact}.Save
	d.Capture = &capture.Service{
		Config: d.Config, State: d.dir(capture.StateFolder), Temp: d.Files, DB: d.DB, Engine: d.Engine, Download: d.Download,
		Settings: func() capture.Settings {
			g := d.scripts.Current()
			return capture.Settings{Values: g.Settings, Zone: g.Zone}
		},
	}
	d.pruners = append(d.pruners, func(before time.Time) error { return d.Capture.Prune(d.ctx, before) })
	d.loops = append(d.loops, d.Capture.Resume)
	serve(d, "poll", d.poll)
	serve(d, "note", d.Capture.Note)
	serve(d, "media", d.Capture.Link)
	serve(d, "send", d.sendParcel)
}

// poll gives a run its own messages, and no others.
func (d *Daemon) poll(_ context.Context, run *runs.Active, _ none) ([]capture.Polled, error) {
	if run == nil {
		return nil, errNoRun
	}
	return d.Capture.Poll(run, func(file chat.Attachment, err error) {
		if run.Allowed.Files {
			return // its script knew before the run began
		}
		d.Post(inbox.Event{
			Name: api.DownloadFailedEvent, From: run.From, Place: run.Place, Key: fmt.Sprint("download:", run.Job.Seq, ":", file.FileID),
			Data: api.DownloadFailed{File: file, Code: fault.Code(err), Error: err.Error()},
		})
	}), nil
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
	if client, ok := d.Telegram.(*telegram.Client); ok {
		return client.Open(ctx, id)
	}
	return nil, &telegram.Error{Status: http.StatusNotFound, Description: "the console has no files"}
}

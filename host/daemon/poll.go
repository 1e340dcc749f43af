package daemon

import (
	"context"
	"fmt"

	"bridge/host/api"
	"bridge/host/capture"
	"bridge/host/chat"
	"bridge/host/inbox"
	"bridge/host/runs"
)

// poll gives a run its own messages, and no others.
func (d *Daemon) poll(_ context.Context, run *runs.Active, _ none) ([]capture.Polled, error) {
	if run == nil {
		return nil, errNoRun
	}
	return d.Capture.Poll(run, func(file chat.Attachment, err error) {
		if run.Allowed.Files {
			return // its script knew before the run began
		}
		d.post(inbox.Event{
			Name: api.DownloadFailedEvent, From: run.From, Place: run.Place, Key: fmt.Sprint("download:", run.Job.Seq, ":", file.FileID),
			Data: api.DownloadFailed{File: file, Code: api.CaptureCode(err), Error: err.Error()},
		})
	}), nil
}

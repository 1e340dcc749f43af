package daemon

import (
	"context"
	"fmt"

	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/content/capture"
	"bridge/host/script/api"
	"bridge/host/sys/fault"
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
		d.Post(inbox.Event{
			Name: api.DownloadFailedEvent, From: run.From, Place: run.Place, Key: fmt.Sprint("download:", run.Job.Seq, ":", file.FileID),
			Data: api.DownloadFailed{File: file, Code: fault.Code(err), Error: err.Error()},
		})
	}), nil
}

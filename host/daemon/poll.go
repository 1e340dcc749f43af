package daemon

import (
	"context"
	"fmt"

	"bridge/host/agent"
	"bridge/host/api"
	"bridge/host/capture"
	"bridge/host/chat"
	"bridge/host/control"
	"bridge/host/inbox"
)

// poll gives a run its own messages, and no others.
func (d *Daemon) poll(_ context.Context, caller control.Caller, _ none) ([]capture.Polled, error) {
	run, err := d.runOf(caller)
	if err != nil {
		return nil, err
	}
	return d.Capture.Poll(run, func(file chat.Attachment, err error) {
		if run.Profile == string(agent.Capture) {
			return // its script knew before the run began
		}
		d.post(inbox.Event{
			Name: api.DownloadFailedEvent, From: run.From, Place: run.Place, Key: fmt.Sprint("download:", run.Job.Seq, ":", file.FileID),
			Data: api.DownloadFailed{File: file, Code: api.CaptureCode(err), Error: err.Error()},
		})
	}), nil
}

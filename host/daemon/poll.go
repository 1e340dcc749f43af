package daemon

import (
	"context"
	"slices"

	"bridge/host/chat"
	"bridge/host/control"
)

// poll gives a run its own messages, and no others.
func (d *Daemon) poll(_ context.Context, caller control.Caller, _ none) ([]chat.Content, error) {
	run, err := d.runOf(caller)
	if err != nil || run.Job.Message == nil {
		return []chat.Content{}, err
	}
	contents := run.Job.Message.Contents()
	if slices.ContainsFunc(contents, isOutsideData) {
		run.Grants.Clear()
	}
	return contents, nil
}

// isOutsideData reports whether a message holds anything but its sender's own words.
func isOutsideData(c chat.Content) bool {
	return c.Forward != nil || c.Quote != nil || c.Kind != "text" ||
		slices.ContainsFunc(c.URLs, func(url chat.URL) bool { return url.Hidden })
}

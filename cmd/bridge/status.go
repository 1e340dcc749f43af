package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/agent/runs"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/script/api"
)

type status struct {
	Configured bool        `json:"configured"`
	Running    bool        `json:"running"`
	Paused     bool        `json:"paused"`
	Home       string      `json:"home"`
	Daemon     *api.Status `json:"daemon,omitempty"`
}

func statusCommand() *cobra.Command {
	cmd := jsonCommand("status", "Say whether the bridge is set up, running and receiving")
	cmd.Long = "Say whether the bridge is set up, running and receiving. It makes no network call, and exits 1 when not set up."
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		s := status{Configured: cfg.Complete(), Paused: runs.Paused(cfg.Paths), Home: cfg.Home}
		err := call(cmd, "status", nil, &s.Daemon)
		if s.Running = err == nil; errors.Is(err, control.ErrNotRunning) {
			err = nil
		}
		return cmp.Or(errors.Join(err, show(cmd, s, s.describe())), failUnless(s.Configured))
	})
	return cmd
}

func (s status) describe() string {
	yes := map[bool]string{true: "yes", false: "no"}
	text := fmt.Sprintf("configured: %s\nhome: %s\nrunning: %s\npaused: %s\n", yes[s.Configured], s.Home, yes[s.Running], yes[s.Paused])
	if d := s.Daemon; d != nil {
		text += fmt.Sprintf("process: %d, version %s, up %s\n", d.PID, d.Version, time.Since(d.Started).Round(time.Second))
		text += fmt.Sprintf("polling: %s since %s\n", d.Polling.State, d.Polling.Since.Format(time.DateTime))
		text += fmt.Sprintf("unsent: %d\nruns: %d\n", d.Unsent, len(d.Runs))
		text += optional("polling error: %s\n", d.Polling.Error)
		text += optional("sending error: %s\n", d.SendError)
		text += optional("script error: %s\n", d.ScriptError)
	}
	return text
}

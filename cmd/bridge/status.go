package main

import (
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
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say whether the bridge is set up, running and receiving",
		Long:  "Say whether the bridge is set up, running and receiving. It makes no network call, and exits 1 when not set up.",
		Args:  cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		s := status{Configured: cfg.Complete(), Paused: runs.Paused(cfg.Paths), Home: cfg.Home}
		err := call(cmd, "status", nil, &s.Daemon)
		if s.Running = err == nil; errors.Is(err, control.ErrNotRunning) {
			err = nil
		}
		if *asJSON {
			err = errors.Join(err, printJSON(s))
		} else {
			s.print()
		}
		if err == nil && !s.Configured {
			return exitWith(control.Failed)
		}
		return err
	})
	return cmd
}

func (s status) print() {
	yes := map[bool]string{true: "yes", false: "no"}
	fmt.Printf("configured: %s\nhome: %s\nrunning: %s\npaused: %s\n", yes[s.Configured], s.Home, yes[s.Running], yes[s.Paused])
	d := s.Daemon
	if d == nil {
		return
	}
	fmt.Printf("process: %d, version %s, up %s\n", d.PID, d.Version, time.Since(d.Started).Round(time.Second))
	fmt.Printf("polling: %s since %s\n", d.Polling.State, d.Polling.Since.Format(time.DateTime))
	fmt.Printf("unsent: %d\nruns: %d\n", d.Unsent, len(d.Runs))
	for _, problem := range [][2]string{{"polling", d.Polling.Error}, {"sending", d.SendError}, {"script", d.ScriptError}} {
		if problem[1] != "" {
			fmt.Printf("%s error: %s\n", problem[0], problem[1])
		}
	}
}

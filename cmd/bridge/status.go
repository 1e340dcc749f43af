package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/agent/runs"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/ops/doctor"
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

func doctorCommand() *cobra.Command {
	cmd := jsonCommand("doctor", "Check everything that the bot needs, and say what to do about each failure")
	cmd.Long = "Check everything that the bot needs, and say what to do about each failure. It exits 1 if a check fails.\n" +
		"It prints no secret, takes no message from Telegram and calls no model."
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings := doctor.Examine(cmd.Context(), currentVersion())
		ok := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.State == doctor.Fail })
		return cmp.Or(show(cmd, map[string]any{"ok": ok, "checks": findings}, lines(findings, describeFinding)), failUnless(ok))
	}
	return cmd
}

func describeFinding(f doctor.Finding) string {
	return fmt.Sprintf("%-4s  %-11s  %s", f.State, f.Check, f.Detail) + optional("\n"+strings.Repeat(" ", 19)+"→ %s", f.Advice)
}

// version is set by the release build.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}

func versionCommand() *cobra.Command {
	return withAction(jsonCommand("version", "Print the version"), func(cmd *cobra.Command, _ []string) error {
		facts := map[string]string{"version": currentVersion(), "go": runtime.Version(), "os": runtime.GOOS, "arch": runtime.GOARCH}
		return show(cmd, facts, fmt.Sprintf("bridge %s (%s, %s/%s)\n", facts["version"], facts["go"], facts["os"], facts["arch"]))
	})
}

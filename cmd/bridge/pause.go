package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bridge/host/agent/runs"
	"bridge/host/config"
	"bridge/host/control"
)

func pauseCommand() *cobra.Command {
	return setPausedCommand("pause", true, "Keep runs from starting, so that you can answer from this keyboard",
		"Paused. Running agents go on, and new messages wait: `bridge poll` takes them, `bridge reply` answers.")
}

func resumeCommand() *cobra.Command {
	return setPausedCommand("resume", false, "Let runs start again", "Resumed.")
}

func setPausedCommand(name string, paused bool, short, done string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: atTerminal(func(_ *cobra.Command, cfg *config.Config, _ []string) error {
			if err := cfg.Create(); err != nil {
				return err
			}
			if err := runs.SetPaused(cfg.Paths, paused); err != nil {
				return err
			}
			fmt.Println(done)
			return nil
		}),
	}
}

func pausedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "paused",
		Short: "Exit 0 when paused and 1 when not",
		Long:  "Exit 0 when paused and 1 when not. It needs no daemon, and prints nothing in a script.",
		Args:  cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = located(func(_ *cobra.Command, paths config.Paths, _ []string) (err error) {
		paused := runs.Paused(paths)
		if *asJSON {
			err = printJSON(map[string]bool{"paused": paused})
		} else if isTerminal(os.Stdout) {
			fmt.Println(map[bool]string{true: "paused", false: "not paused"}[paused])
		}
		if err == nil && !paused {
			return exitWith(control.Failed)
		}
		return err
	})
	return cmd
}

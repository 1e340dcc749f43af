package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bridge/host/access"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/runs"
)

func unattendedCommands() []*cobra.Command {
	return []*cobra.Command{
		pauseCommand("pause", true, "Keep runs from starting, so that you can answer from this keyboard",
			"Paused. Running agents go on, and new messages wait: `bridge poll` takes them, `bridge reply` answers."),
		pauseCommand("resume", false, "Let runs start again", "Resumed."),
		pausedCommand(), replyCommand(), directivesCommand(), skillsCommand(), hooksCommand(), mcpCommand(),
	}
}

// atTerminal is configured, for a command that nothing which the bridge started may use.
func atTerminal(run func(cmd *cobra.Command, cfg *config.Config, args []string) error) func(*cobra.Command, []string) error {
	return configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
		if err := access.AtTerminal(cfg); err != nil {
			return err
		}
		return run(cmd, cfg, args)
	})
}

func pauseCommand(name string, paused bool, short, done string) *cobra.Command {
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
	cmd.RunE = func(*cobra.Command, []string) error {
		paths, err := config.Locate()
		if err != nil {
			return err
		}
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
	}
	return cmd
}

package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bridge/host/autostart"
	"bridge/host/config"
	"bridge/host/daemon"
)

func brokerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "broker",
		Short: "Run the bot in the foreground, never asking for settings",
		Args:  cobra.NoArgs,
	}
	selfStarted := cmd.Flags().Bool(autostart.Flag, false, "exit when idle")
	_ = cmd.Flags().MarkHidden(autostart.Flag) // the flag exists
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		if err := autostart.Configured(cfg); err != nil {
			return err
		}
		lock, err := daemon.Acquire(cmd.Context(), cfg.Paths, cfg.State)
		if err != nil {
			return err
		}
		defer lock.Release()
		options := daemon.Options{Config: cfg, Version: currentVersion(), Lock: lock}
		if !*selfStarted {
			options.Terminal = os.Stderr
			options.Ready = func(*daemon.Daemon) { fmt.Println("The bot is live. Ctrl-C or `bridge broker-stop` stops it.") }
		}
		return daemon.Run(cmd.Context(), options)
	})
	return cmd
}

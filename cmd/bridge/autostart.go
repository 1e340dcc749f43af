package main

import (
	"github.com/spf13/cobra"

	"bridge/host/autostart"
)

// callStarting is call for a command that needs the daemon: with none running, it starts one in the background.
func callStarting(cmd *cobra.Command, method string, args, result any) error {
	return autostart.Call(cmd.Context(), method, args, result)
}

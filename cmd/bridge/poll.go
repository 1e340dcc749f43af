package main

import (
	"encoding/json"

	"github.com/spf13/cobra"
)

func pollCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "poll",
		Short: "Print the calling run's messages as JSON",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var messages json.RawMessage
			if err := call(cmd, "poll", nil, &messages); err != nil {
				return err
			}
			return printJSON(messages)
		},
	}
	jsonFlag(cmd) // it prints nothing else, but agents pass the flag by habit
	return cmd
}

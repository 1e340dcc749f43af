package main

import (
	"encoding/json"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bridge/host/config"
	"bridge/host/control"
)

// configured gives a command the settings. They may lack a token and an owner.
func configured(run func(cmd *cobra.Command, cfg *config.Config, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := config.Load()
		if err != nil {
			return err
		}
		return run(cmd, cfg, args)
	}
}

// call runs a method in the daemon. It needs no settings, so it also works where an agent may not read them.
func call(cmd *cobra.Command, method string, args, result any) error {
	paths, err := config.Locate()
	if err != nil {
		return err
	}
	return control.Call(cmd.Context(), paths.State, method, args, result)
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// exitWith ends a command with a code and no message.
func exitWith(code int) error { return &control.Error{Exit: code} }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

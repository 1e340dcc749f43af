package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"bridge/host/control"
	"bridge/host/ops/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check everything that the bot needs, and say what to do about each failure",
		Long: "Check everything that the bot needs, and say what to do about each failure. It exits 1 if a check fails.\n" +
			"It prints no secret, takes no message from Telegram and calls no model.",
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings := doctor.Examine(cmd.Context(), currentVersion())
		ok := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.State == doctor.Fail })
		if !*asJSON {
			printFindings(findings)
		} else if err := printJSON(map[string]any{"ok": ok, "checks": findings}); err != nil {
			return err
		}
		if !ok {
			return exitWith(control.Failed)
		}
		return nil
	}
	return cmd
}

func printFindings(findings []doctor.Finding) {
	for _, f := range findings {
		fmt.Printf("%-4s  %-11s  %s\n", f.State, f.Check, f.Detail)
		if f.Advice != "" {
			fmt.Printf("%19s→ %s\n", "", f.Advice)
		}
	}
}

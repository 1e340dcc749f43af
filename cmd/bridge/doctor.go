package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bridge/host/ops/doctor"
)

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

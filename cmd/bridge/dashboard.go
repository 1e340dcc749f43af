package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/ops/web"
)

func dashboardCommand() *cobra.Command {
	cmd := jsonCommand("dashboard [on|off]", "Print the dashboard's address, with its key")
	cmd.Long = "Print the dashboard's address with its key: first for this computer, then for the tailnet if Tailscale is up.\n" +
		"`off` closes it until `on` or the next reboot."
	cmd.ValidArgs = []string{"on", "off"}
	cmd.Args = cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs)
	var change web.Change
	cmd.Flags().BoolVar(&change.NewKey, "new-key", false, "replace the key, which shuts out every browser that has the old one")
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
		if _, err := web.ParseAddr(cfg.WebAddr); err != nil {
			return badUsage("%v", err)
		}
		if len(args) > 0 {
			change.On = new(args[0] == "on")
		}
		var state web.State
		if err := call(cmd, "dashboard", change, &state); err != nil {
			return err
		} else if wantsJSON(cmd) {
			return printJSON(state)
		}
		fmt.Print(optional("%s\n", state.Local), optional("%s\n", state.Tailscale))
		switch {
		case change.On != nil && !*change.On:
			fmt.Println("The dashboard is off until `bridge dashboard on` or the next reboot.")
		case state.Off == "switched":
			return errors.New("the dashboard is off until the next reboot: run `bridge dashboard on`")
		case state.Off != "":
			return errors.New("the dashboard is off because the setting `dashboard` is false")
		case state.Error != "":
			return fmt.Errorf("%s\nIt is tried again every five minutes. BRIDGE_WEB_ADDR chooses another port", state.Error)
		}
		return nil
	})
	return cmd
}

package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/ops/web"
)

func dashboardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dashboard [on|off]",
		Short: "Print the dashboard's address, with its key",
		Long: "Print the dashboard's address with its key: first for this computer, then for the tailnet if Tailscale is up.\n" +
			"`off` closes it until `on` or the next reboot.",
		ValidArgs: []string{"on", "off"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
	}
	asJSON := jsonFlag(cmd)
	var change web.Change
	cmd.Flags().BoolVar(&change.NewKey, "new-key", false, "replace the key, which shuts out every browser that has the old one")
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
		if _, err := web.ParseAddr(cfg.WebAddr); err != nil {
			return control.Errorf(control.Usage, "%v", err)
		}
		if len(args) > 0 {
			change.On = new(args[0] == "on")
		}
		var state web.State
		if err := call(cmd, "dashboard", change, &state); err != nil {
			return err
		} else if *asJSON {
			return printJSON(state)
		}
		for _, address := range []string{state.Local, state.Tailscale} {
			if address != "" {
				fmt.Println(address)
			}
		}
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

package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/daemon"
	"bridge/host/sys/presence"
)

func presenceStates() []string {
	return []string{presence.Home, presence.Out, presence.Driving, presence.Parked}
}

func presenceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "presence [home|out|driving|parked]",
		Short:     "Show or declare where you are",
		ValidArgs: presenceStates(),
		Args:      cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	phone := cmd.Flags().Bool("phone", false, "print the addresses through which your phone declares, with their key")
	newKey := cmd.Flags().Bool("new-key", false, "replace the phone's key, and print the new addresses")
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
		tracker := presence.New(presence.Options{StateDir: cfg.State, ActivityFile: cfg.Get(presence.ActivityVar)})
		if len(args) > 0 {
			if err := tracker.Declare(cmd.Context(), args[0]); errors.Is(err, presence.ErrUnknownState) {
				return control.Errorf(control.Usage, "%v", err)
			} else if err != nil {
				return err
			}
		}
		if *phone || *newKey {
			return printPhoneAddresses(cmd, *newKey, *asJSON)
		}
		state, err := tracker.State(cmd.Context())
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(state)
		}
		printPresence(state)
		return nil
	})
	return cmd
}

func printPresence(s presence.State) {
	left := func(until int64) int { return int(time.Until(time.Unix(until, 0)).Round(time.Minute).Minutes()) }
	fmt.Println(s.Summary)
	if s.IdleSeconds != nil {
		fmt.Println("Last input:", time.Duration(*s.IdleSeconds)*time.Second, "ago")
	} else {
		fmt.Println("Last input: unknown, which counts as away")
	}
	if s.Place != "" {
		fmt.Printf("Place: %s, for %d more minutes\n", s.Place, left(s.PlaceUntil))
	}
	if s.Mode != "" {
		fmt.Printf("Mode: %s, for %d more minutes\n", s.Mode, left(s.ModeUntil))
	}
	fmt.Println("`bridge presence --phone` prints the addresses through which your phone declares.")
}

func printPhoneAddresses(cmd *cobra.Command, newKey, asJSON bool) error {
	var access daemon.PhoneAccess
	if err := call(cmd, "presence.phone", newKey, &access); err != nil {
		return err
	}
	base := cmp.Or(access.Tailscale, access.Local)
	if base == "" {
		return errors.New("the phone's requests go to the dashboard's port, which is closed: `bridge dashboard` says why")
	}
	addresses := map[string]string{}
	for _, state := range presenceStates() {
		addresses[state] = base + presence.Path + state + "?key=" + access.Key
		if !asJSON {
			fmt.Println(addresses[state])
		}
	}
	if access.Tailscale == "" {
		cmd.PrintErrln("These work only on this computer. For your phone, install Tailscale on both and run this again.")
	}
	if asJSON {
		return printJSON(addresses)
	}
	return nil
}

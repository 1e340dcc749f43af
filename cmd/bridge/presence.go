package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/agent/engines"
	"bridge/host/config"
	"bridge/host/daemon"
	"bridge/host/sys/presence"
)

var presenceStates = []string{presence.Home, presence.Out, presence.Driving, presence.Parked}

func presenceCommand() *cobra.Command {
	cmd := jsonCommand("presence [home|out|driving|parked]", "Show or declare where you are")
	cmd.ValidArgs = presenceStates
	cmd.Args = cobra.MaximumNArgs(1)
	phone := cmd.Flags().Bool("phone", false, "print the addresses through which your phone declares, with their key")
	newKey := cmd.Flags().Bool("new-key", false, "replace the phone's key, and print the new addresses")
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
		tracker := daemon.Presence(cfg, engines.New(cfg.Programs(), cfg.ProbeEnv(), cfg.State))
		if len(args) > 0 {
			if err := tracker.Declare(cmd.Context(), args[0]); errors.Is(err, presence.ErrUnknownState) {
				return badUsage("%v", err)
			} else if err != nil {
				return err
			}
		}
		if *phone || *newKey {
			return printPhoneAddresses(cmd, *newKey)
		}
		state, err := tracker.State(cmd.Context())
		if err != nil {
			return err
		}
		return show(cmd, state, describePresence(state))
	})
	return cmd
}

func describePresence(s presence.State) string {
	input := "unknown, which counts as away"
	if s.IdleSeconds != nil {
		input = fmt.Sprint(time.Duration(*s.IdleSeconds)*time.Second, " ago")
	}
	left := func(until int64) string {
		return fmt.Sprintf(", for %d more minutes\n", time.Until(time.Unix(until, 0)).Round(time.Minute)/time.Minute)
	}
	return s.Summary + "\nLast input: " + input + "\n" +
		optional("Place: %s"+left(s.PlaceUntil), s.Place) + optional("Mode: %s"+left(s.ModeUntil), s.Mode) +
		"`bridge presence --phone` prints the addresses through which your phone declares.\n"
}

func printPhoneAddresses(cmd *cobra.Command, newKey bool) error {
	var access daemon.PhoneAccess
	if err := call(cmd, "presence.phone", newKey, &access); err != nil {
		return err
	}
	base := cmp.Or(access.Tailscale, access.Local)
	if base == "" {
		return errors.New("the phone's requests go to the dashboard's port, which is closed: `bridge dashboard` says why")
	}
	addresses := map[string]string{}
	for _, state := range presenceStates {
		addresses[state] = base + presence.Path + state + "?key=" + access.Key
	}
	err := show(cmd, addresses, lines(presenceStates, func(state string) string { return addresses[state] }))
	if access.Tailscale == "" {
		cmd.PrintErrln("These work only on this computer. For your phone, install Tailscale on both and run this again.")
	}
	return err
}

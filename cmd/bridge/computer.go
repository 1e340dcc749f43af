package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/daemon"
	"bridge/host/ops/autostart"
	"bridge/host/remote"
	"bridge/host/remote/member"
	"bridge/host/sys/backoff"
)

func computerCommand() *cobra.Command {
	return parent("computer", "Reach your other computers from this bot, over ssh",
		addComputerCommand(),
		withAction(jsonCommand("list", "List the computers, and say which are online"), outsideRuns(listComputers)),
		&cobra.Command{Use: "remove NAME", Short: "Forget a computer, and stop the bot's work there", Args: cobra.ExactArgs(1),
			RunE: atTerminal(func(cmd *cobra.Command, _ *config.Config, args []string) error {
				return confirm(autostart.Call(cmd.Context(), daemon.RemoveComputerMethod, args[0], nil), "Removed "+args[0]+".")
			})},
		withAction(command("serve", "Serve a hub on standard input and output; its ssh runs this"), atTerminal(serveHub)),
	)
}

func addComputerCommand() *cobra.Command {
	var at remote.Address
	cmd := jsonCommand("add NAME SSH_TARGET", "Connect to a computer, and say what is missing there")
	cmd.Args = cobra.ExactArgs(2)
	cmd.Flags().StringVar(&at.Program, "program", "", "the `PATH` of bridge there, as its shell takes it, if that does not find it")
	cmd.RunE = atTerminal(func(cmd *cobra.Command, _ *config.Config, args []string) error {
		var added remote.Computer
		at.Name, at.Target = args[0], args[1]
		if err := autostart.Call(cmd.Context(), daemon.AddComputerMethod, at, &added); err != nil {
			return err
		}
		return show(cmd, added, describeComputer(added)+"\n")
	})
	return cmd
}

func listComputers(cmd *cobra.Command, _ config.Paths, _ []string) error {
	var all []remote.Computer
	if err := autostart.Call(cmd.Context(), daemon.ListComputersMethod, nil, &all); err != nil {
		return err
	}
	return show(cmd, all, cmp.Or(lines(all, describeComputer), "No other computers. `bridge computer add NAME SSH_TARGET` adds one.\n"))
}

func describeComputer(c remote.Computer) string {
	state := map[bool]string{true: "online", false: "offline"}[c.Online]
	text := fmt.Sprintf("%s (%s): %s since %s, bridge %s, projects: %d", c.Name, c.Target, state, c.Since.Format(time.DateTime), c.Version, c.Projects)
	return strings.Join(append([]string{text + optional("\n  problem: %s", c.Problem)}, c.Missing...), "\n  missing: ")
}

// onHub makes a command refuse a person on a computer that serves a hub, where the bot would never see its effect.
func onHub(cmd *cobra.Command) *cobra.Command {
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if control.InRun() {
			return nil
		} else if cfg, err := config.Load(); err == nil && cfg.Joined {
			return daemon.ErrOnHub
		}
		return nil
	}
	return cmd
}

// serveHub joins the standard streams to this computer's daemon, which it starts if none runs.
func serveHub(cmd *cobra.Command, cfg *config.Config, _ []string) error {
	switch {
	case isTerminal(os.Stdin):
		return badUsage("a hub's ssh runs this. On the hub, run `bridge computer add NAME SSH_TARGET`")
	case cfg.Token != "":
		return badUsage("this computer has a bot of its own: to make it serve a hub, stop that and take TELEGRAM_BOT_TOKEN out of %s", cfg.Env)
	case !cfg.Joined:
		if err := errors.Join(cfg.Create(), cfg.Save(map[string]string{config.JoinedKey: "yes"})); err != nil {
			return err
		}
	}
	var door member.Door
	for tries := 1; ; tries++ { // a daemon that had a bot of its own takes a moment to become a member
		if err := autostart.Call(cmd.Context(), member.DoorMethod, nil, &door); err == nil {
			break
		} else if tries == 40 || !strings.Contains(err.Error(), member.DoorMethod) && tries > 3 || !backoff.Sleep(cmd.Context(), 250*time.Millisecond) {
			return err
		}
	}
	return control.Pipe(cmd.Context(), door.Addr, door.Key, os.Stdin, os.Stdout)
}

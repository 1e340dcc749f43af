package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/daemon"
	"bridge/host/ops/setup"
)

func runCommand() *cobra.Command {
	cmd := command("run", "Run the bot, setting it up first if need be")
	asService := cmd.Flags().Bool("service", false, "run as the installed service")
	cmd.Flag("service").Hidden = true
	inTerminal := configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		return serve(cmd.Context(), cfg, false, func(*daemon.Daemon) {
			fmt.Println("The bot is live. Ctrl-C stops it; messages sent meanwhile are answered at the next start.")
		})
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *asService {
			return exitWith(runService(cmd.Context()))
		}
		return inTerminal(cmd, args)
	}
	return cmd
}

func setupCommand() *cobra.Command {
	cmd := command("setup", "Connect a bot and pair it with its owner")
	again := cmd.Flags().Bool("again", false, "ask for a token and pair again, even if both are set")
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		if cfg.Complete() && !*again {
			fmt.Println("Already set up. Start the bot with `bridge run`, or change the bot or owner with `bridge setup --again`.")
			return nil
		}
		// The daemon runs just long enough to greet the new owner.
		return serve(cmd.Context(), cfg, *again, func(d *daemon.Daemon) {
			d.StopWhenCaughtUp()
			fmt.Println("Done. Start the bot with `bridge run`, or keep it running with `bridge service install`.")
		})
	})
	return cmd
}

// serve completes the settings and runs the daemon, or the console if the user gives no token.
func serve(ctx context.Context, cfg *config.Config, again bool, ready func(*daemon.Daemon)) error {
	if err := setup.Possible(cfg, isTerminal(os.Stdin)); err != nil {
		return err
	}
	lock, err := daemon.Acquire(ctx, cfg.Paths, cfg.State)
	if err != nil {
		return err
	}
	defer lock.Release()
	complete, err := setup.Complete(ctx, cfg, again)
	if errors.Is(err, setup.ErrNoToken) {
		lock.Release()
		return runConsole(ctx, cfg)
	} else if err != nil {
		return err
	}
	return daemon.Run(ctx, daemon.Options{Config: complete, Version: currentVersion(), Lock: lock, Terminal: os.Stderr, Ready: ready})
}

func consoleCommand() *cobra.Command {
	cmd := command("console", "Talk to the same bot in this terminal, with no Telegram")
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		return runConsole(cmd.Context(), cfg)
	})
	return cmd
}

func runConsole(ctx context.Context, cfg *config.Config) error {
	if isTerminal(os.Stdin) {
		fmt.Println("Write to the bot, or try /help. #1 presses button 1, \"^ text\" replies to its last message, Ctrl-C ends.")
	}
	return daemon.RunConsole(ctx, cfg, currentVersion(), os.Stdin, os.Stdout, isTerminal(os.Stdin) && isTerminal(os.Stdout))
}

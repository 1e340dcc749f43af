package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bridge/host/agent"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/daemon"
	"bridge/host/ops/autostart"
	"bridge/host/ops/setup"
	"bridge/host/sessions"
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
	if _, none := agent.FindSandbox(complete); none != nil && !complete.NoSandbox {
		fmt.Printf("An agent's commands will each need your button, since there is no sandbox: %v.\n", none)
	}
	return daemon.Run(ctx, daemon.Options{Config: complete, Version: currentVersion(), Lock: lock, Terminal: os.Stderr, Ready: ready})
}

func consoleCommand() *cobra.Command {
	return withAction(command("console", "Talk to the same bot in this terminal, with no Telegram"),
		configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error { return runConsole(cmd.Context(), cfg) }))
}

func runConsole(ctx context.Context, cfg *config.Config) error {
	if isTerminal(os.Stdin) {
		fmt.Println("Write to the bot, or try /help. #1 presses button 1, \"^ text\" replies to its last message, Ctrl-C ends.")
	}
	return daemon.RunConsole(ctx, cfg, currentVersion(), os.Stdin, os.Stdout, isTerminal(os.Stdin) && isTerminal(os.Stdout))
}

const idleSetting = "TELEGRAM_BROKER_IDLE"

func brokerCommand() *cobra.Command {
	cmd := command("broker", "Run the bot in the foreground, never asking for settings")
	selfStarted := cmd.Flags().Bool(autostart.Flag, false, "exit when idle")
	_ = cmd.Flags().MarkHidden(autostart.Flag) // the flag exists
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		err := autostart.Configured(cfg)
		if err != nil {
			return err
		}
		options := daemon.Options{Config: cfg, Version: currentVersion(), Terminal: os.Stderr, Ready: func(*daemon.Daemon) {
			fmt.Println("The bot is live. Ctrl-C or `bridge broker-stop` stops it.")
		}}
		if *selfStarted {
			idle, err := sessions.Timeout(idleSetting, cmp.Or(cfg.Get(idleSetting), "3600"))
			if err != nil {
				return err
			}
			options.Terminal, options.Ready = nil, func(d *daemon.Daemon) { d.StopWhenUnused(idle) }
		}
		if options.Lock, err = daemon.Acquire(cmd.Context(), cfg.Paths, cfg.State); err != nil {
			return err
		}
		defer options.Lock.Release()
		return daemon.Run(cmd.Context(), options)
	})
	return cmd
}

func brokerStopCommand() *cobra.Command {
	cmd := command("broker-stop", "Stop the running bot")
	cmd.Long = "Stop the running bot. An ask or a listen that still waits starts it again."
	cmd.RunE = located(func(cmd *cobra.Command, paths config.Paths, _ []string) error {
		if !control.Running(paths.State) {
			return checkConfigured()
		}
		return daemon.Shutdown(cmd.Context(), paths.State)
	})
	return cmd
}

// checkConfigured is for a command that has found no daemon, and needs none.
func checkConfigured() error {
	cfg, err := config.Load()
	if err != nil {
		return err
	}
	return autostart.Configured(cfg)
}

func chatIDCommand() *cobra.Command {
	cmd := jsonCommand("chat-id", "List the chats that have lately written to the bot")
	cmd.Long = "List the chats that have lately written to the bot, with their ids. It needs only the token, and takes no message."
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		chats, err := recentChats(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		err = show(cmd, chats, lines(chats, func(c sessions.Chat) string { return fmt.Sprintf("%d\t%s", c.ID, c.Name) }))
		if len(chats) == 0 {
			return errors.New("no chat has written lately: send the bot a message, and run this again")
		}
		return err
	})
	return cmd
}

func recentChats(ctx context.Context, cfg *config.Config) ([]sessions.Chat, error) {
	if control.InRun() {
		return nil, errInRun
	} else if cfg.Token == "" {
		return nil, badUsage("no token: set TELEGRAM_BOT_TOKEN (from @BotFather) in %s", cfg.Env)
	}
	// Only the holder of the lock may poll. Beside a daemon, its database has everything.
	lock, err := daemon.Acquire(ctx, cfg.Paths, cfg.State)
	if errors.Is(err, daemon.ErrRunning) {
		return sessions.RecentChats(ctx, cfg.State, nil)
	} else if err != nil {
		return nil, err
	}
	defer lock.Release()
	client := telegram.NewClient(cfg.APIURL, cfg.Token, cfg.Redact)
	defer client.Close()
	return sessions.RecentChats(ctx, cfg.State, client)
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"bridge/host/agent"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/daemon"
	"bridge/host/ops/autostart"
	"bridge/host/ops/service"
	"bridge/host/ops/setup"
	"bridge/host/sessions"
	"bridge/host/store"
)

func runCommand() *cobra.Command {
	cmd := command("run", "Run the bot, setting it up first if need be")
	asService := cmd.Flags().Bool("service", false, "run as the installed service")
	onlyCheck := cmd.Flags().Bool(service.CheckFlag, false, "only check that this program can use the settings and the database")
	cmd.Flag("service").Hidden, cmd.Flag(service.CheckFlag).Hidden = true, true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *asService:
			return exitWith(runService(cmd.Context()))
		case *onlyCheck:
			return withDatabase(func(*cobra.Command, *config.Config, *store.DB, []string) error { return nil })(cmd, args)
		}
		return configured(runInTerminal)(cmd, args)
	}
	return cmd
}

func setupCommand() *cobra.Command {
	cmd := command("setup", "Connect a bot, pair it with its owner, and offer what else is missing")
	again := cmd.Flags().Bool("again", false, "ask for a token and pair again, even if both are set")
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		paired, last := cfg.Complete(), "Already set up. Start the bot with `bridge run`, or change the bot or owner with `bridge setup --again`."
		if !paired || *again {
			paired, last = false, "Done. Start the bot with `bridge run`, or keep it running with `bridge service install`."
			// The daemon runs just long enough to greet the new owner.
			err := serve(cmd.Context(), cfg, *again, func(d *daemon.Daemon) {
				paired = true
				d.StopWhenCaughtUp()
			})
			if err != nil || !paired {
				return err
			}
		}
		if offerTheRest(cmd.Context()) {
			return withService(installService)(cmd, nil)
		}
		fmt.Println(last)
		return nil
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
	return runDaemon(ctx, daemon.Options{Config: complete, Lock: lock, Terminal: os.Stderr, Ready: ready})
}

// runDaemon runs the daemon, and then the program that has replaced this one, if that is why it ended.
func runDaemon(ctx context.Context, options daemon.Options) error {
	program := service.ThisProgram()
	options.Version, options.Replaced = currentVersion(), program.Replaced
	if err := daemon.Run(ctx, options); !errors.Is(err, daemon.ErrReplaced) {
		return err
	}
	options.Lock.Release()
	return program.Become()
}

// once returns an Options.Ready that calls ready at the first start, and not when an edit of .env reopens the daemon.
func once(ready func()) func(*daemon.Daemon) {
	ready = sync.OnceFunc(ready)
	return func(*daemon.Daemon) { ready() }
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
		options := daemon.Options{Config: cfg, Terminal: os.Stderr, Ready: once(func() {
			fmt.Println("The bot is live. Ctrl-C or `bridge broker-stop` stops it.")
		})}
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
		return runDaemon(cmd.Context(), options)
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

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/daemon"
	"bridge/host/ops/autostart"
	"bridge/host/sessions"
)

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

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"

	"bridge/host/agent/claude"
	"bridge/host/agent/claude/install"
	"bridge/host/agent/claude/transcripts"
	"bridge/host/chat/access"
	"bridge/host/config"
	"bridge/host/ops/service"
	"bridge/host/ops/setup"
)

// runInTerminal is `bridge run`. The first time, it asks its further questions while the bot already answers.
func runInTerminal(cmd *cobra.Command, cfg *config.Config, _ []string) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	var wantsService atomic.Bool
	err := serve(ctx, cfg, false, once(func() {
		const live = "The bot is live. Ctrl-C stops it; messages sent meanwhile are answered at the next start."
		if fmt.Println(live); cfg.Complete() || !isTerminal(os.Stdin) {
			return
		}
		go func() {
			if wantsService.Store(offerTheRest(ctx)); wantsService.Load() {
				stop()
			} else if ctx.Err() == nil {
				fmt.Println("That is all. The bot runs for as long as this terminal does.")
			}
		}()
	}))
	if err != nil || !wantsService.Load() {
		return err
	} else if report(withService(installService)(cmd, nil)) == 0 {
		return nil
	}
	fmt.Println("So the bot goes on in this terminal.")
	return configured(runInTerminal)(cmd, nil)
}

// offerTheRest asks a person at the terminal about what is not set up yet. It reports whether they want the service,
// which the caller installs once its own daemon has stopped.
func offerTheRest(ctx context.Context) (wantsService bool) {
	cfg, err := config.Load()
	if err != nil || !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || access.AtTerminal(cfg) != nil {
		return false
	}
	for _, offer := range []func(context.Context, *config.Config) error{setup.Folders, setup.Sandbox, offerHooks} {
		if err := offer(ctx, cfg); errors.Is(err, setup.ErrCancelled) {
			return false
		} else if err != nil {
			report(err)
		}
	}
	_, temporary := service.Executable()
	if s, err := service.New(service.Options{Home: cfg.Home}); err == nil && temporary == nil && !s.Status(ctx).Installed {
		wantsService, _ = setup.Confirm(ctx, "\nInstall the service, which starts the bot at every logon and after a crash?", true)
	}
	return wantsService
}

func offerHooks(ctx context.Context, cfg *config.Config) error {
	dir, err := transcripts.ConfigDir(os.Getenv)
	if err != nil || !(claude.Engine{Executable: cfg.Claude}).About().Installed {
		return nil
	}
	_, temporary := service.Executable()
	if _, installed, err := install.Missing(dir); installed || err != nil || temporary != nil {
		return nil
	}
	fmt.Println("\nWith hooks, Claude Code in your own terminals reaches your phone while you are away.")
	if yes, err := setup.Confirm(ctx, "Add them to "+install.SettingsPath(dir)+"?", false); !yes {
		return err
	}
	return installHooks(dir)
}

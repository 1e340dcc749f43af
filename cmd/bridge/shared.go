package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bridge/host/chat/access"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/ops/autostart"
	"bridge/host/store"
)

// action is what a command does.
type action = func(cmd *cobra.Command, args []string) error

// parent makes a command that only holds others. Without an action, cobra would take a misspelt one for a success.
func parent(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(children...)
	return cmd
}

// located gives a command the bridge's folders, whatever the state of .env.
func located(run func(cmd *cobra.Command, paths config.Paths, args []string) error) action {
	return func(cmd *cobra.Command, args []string) error {
		paths, err := config.Locate()
		if err != nil {
			return err
		}
		return run(cmd, paths, args)
	}
}

// configured gives a command the settings. They may lack a token and an owner.
func configured(run func(cmd *cobra.Command, cfg *config.Config, args []string) error) action {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := config.Load()
		if err != nil {
			return err
		}
		return run(cmd, cfg, args)
	}
}

// atTerminal is configured, for a command that nothing which the bridge started may use.
func atTerminal(run func(cmd *cobra.Command, cfg *config.Config, args []string) error) action {
	return configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
		if err := access.AtTerminal(cfg); err != nil {
			return err
		}
		return run(cmd, cfg, args)
	})
}

var errInRun = errors.New("an agent's run may not do this")

// outsideRuns is located, for a command that uses the state folder itself, which no agent's run may.
func outsideRuns(run func(*cobra.Command, config.Paths, []string) error) action {
	return located(func(cmd *cobra.Command, paths config.Paths, args []string) error {
		if control.InRun() {
			return errInRun
		}
		return run(cmd, paths, args)
	})
}

// withDatabase gives a command the database, which it cannot change.
func withDatabase(run func(cmd *cobra.Command, cfg *config.Config, db *store.DB, args []string) error) action {
	return configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
		db, err := store.OpenReadOnly(cfg.State)
		if errors.Is(err, fs.ErrNotExist) {
			return errors.New("no message is stored yet: start the bridge with `bridge run`, and write to the bot")
		} else if err != nil {
			return err
		}
		defer func() { _ = db.Close() }()
		return run(cmd, cfg, db, args)
	})
}

// call runs a method in the daemon. It needs no settings, so it also works where an agent may not read them.
func call(cmd *cobra.Command, method string, args, result any) error {
	paths, err := config.Locate()
	if err != nil {
		return err
	}
	return control.Call(cmd.Context(), paths.State, method, args, result)
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// exitWith ends a command with a code and no message.
func exitWith(code int) error { return &control.Error{Exit: code} }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// callStarting is call for a command that needs the daemon: with none running, it starts one in the background.
func callStarting(cmd *cobra.Command, method string, args, result any) error {
	return autostart.Call(cmd.Context(), method, args, result)
}

// confirm prints done unless there is an error, which it returns.
func confirm(err error, done string) error {
	if err == nil {
		fmt.Println(done)
	}
	return err
}

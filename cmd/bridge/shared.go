package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bridge/host/chat/access"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/store"
)

// action is what a command does.
type action = func(cmd *cobra.Command, args []string) error

// command starts a command from its usage line. If that line names no argument, the command takes none.
func command(use, short string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	if !strings.Contains(use, " ") {
		cmd.Args = cobra.NoArgs
	}
	return cmd
}

// withAction completes a command that has no flags of its own to declare.
func withAction(cmd *cobra.Command, run action) *cobra.Command {
	cmd.RunE = run
	return cmd
}

// parent makes a command that only holds others. Without an action, cobra would take a misspelt one for a success.
func parent(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := command(name, short)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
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

// listStored reads a list from the database. Before the first run there is no database, and the list is empty.
func listStored[T any](state string, list func(*store.DB) ([]T, error)) ([]T, error) {
	db, err := store.OpenReadOnly(state)
	if errors.Is(err, fs.ErrNotExist) {
		return []T{}, nil
	} else if err != nil {
		return nil, err
	}
	items, err := list(db)
	return items, errors.Join(err, db.Close())
}

// jsonCommand is command with the flag --json, which show obeys.
func jsonCommand(use, short string) *cobra.Command {
	cmd := command(use, short)
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool { return cmd.Flag("json").Value.String() == "true" }

// show prints a command's result: value under --json, and otherwise text.
func show(cmd *cobra.Command, value any, text string) error {
	if wantsJSON(cmd) {
		return printJSON(value)
	}
	_, err := fmt.Print(text)
	return err
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// lines describes each item, and ends each description with a line break.
func lines[T any](items []T, describe func(T) string) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString(describe(item) + "\n")
	}
	return text.String()
}

// optional formats a value, or is empty if the value is.
func optional(format, value string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// confirm prints done unless there is an error, which it returns.
func confirm(err error, done string) error {
	if err == nil {
		fmt.Println(done)
	}
	return err
}

func badUsage(format string, args ...any) error {
	return control.Errorf(control.Usage, format, args...)
}

// exitWith ends a command with a code and no message.
func exitWith(code int) error { return &control.Error{Exit: code} }

// failUnless is for a command whose output has already said what is wrong.
func failUnless(ok bool) error {
	if ok {
		return nil
	}
	return exitWith(control.Failed)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/script/loader"
	"bridge/host/script/luatest"
	"bridge/host/script/replay"
	"bridge/host/script/scaffold"
	"bridge/host/store"
	"bridge/host/sys/duration"
)

func luaCommand() *cobra.Command {
	return parent("lua", "Write, check and test your scripts",
		luaInitCommand(), luaCheckCommand(), luaTestCommand(), luaReplayCommand(), luaEjectCommand())
}

// manyStatesGC lets the heap grow further between collections, in commands that make Lua states by the thousand.
const manyStatesGC = 500

func luaTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the *_test.lua files of your scripts, with no token, daemon, network or agent",
	}
	var job luatest.Job
	flags := cmd.Flags()
	flags.BoolVar(&job.Shipped, "shipped", false, "test the shipped scripts, without yours")
	flags.StringVar(&job.Filter, "filter", "", "run only the tests whose name holds this `text`")
	flags.BoolVar(&job.Coverage, "coverage", false, "list the lines that no test ran")
	format := flags.String("format", "text", "text, tap or junit")
	watch := flags.Bool("watch", false, "run again after each edit")
	cmd.RunE = located(func(cmd *cobra.Command, paths config.Paths, args []string) error {
		debug.SetGCPercent(manyStatesGC)
		job.Paths, job.Scripts, job.Out, job.Notes = args, paths.Lua, os.Stdout, os.Stderr
		job.Report = map[string]func([]luatest.Result, time.Duration) string{
			"text": luatest.Text, "tap": luatest.TAP, "junit": luatest.JUnit,
		}[*format]
		if job.Report == nil {
			return control.Errorf(control.Usage, "--format must be text, tap or junit, not %q", *format)
		}
		if *format == "text" {
			job.Notes = os.Stdout
		}
		if *watch {
			return job.Watch(cmd.Context(), func(err error) { fmt.Fprintln(os.Stderr, "bridge:", err) })
		}
		passed, err := job.Run(cmd.Context())
		if err == nil && !passed {
			return exitWith(control.Failed)
		}
		return err
	})
	return cmd
}

func luaInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a starter init.lua, a test, and what an editor needs to complete the API",
		Args:  cobra.NoArgs,
		RunE: located(func(_ *cobra.Command, paths config.Paths, _ []string) error {
			if err := paths.Create(); err != nil {
				return err
			}
			written, err := scaffold.Init(paths.Lua)
			if err == nil {
				fmt.Printf("Wrote %s in %s.\nOpen that folder in your editor. Tests go in init_test.lua, and `bridge lua test` runs them.\n",
					strings.Join(append(written, scaffold.Types), ", "), paths.Lua)
			}
			return err
		}),
	}
}

func luaCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Report load errors, unknown settings, words, events and filters, and duplicate names",
		Args:  cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = located(func(cmd *cobra.Command, paths config.Paths, _ []string) error {
		problems, err := loader.Check(cmd.Context(), os.DirFS(paths.Lua), paths)
		switch {
		case err != nil:
			return err
		case *asJSON:
			err = printJSON(map[string]any{"ok": len(problems) == 0, "problems": append([]string{}, problems...)})
		case len(problems) == 0:
			fmt.Printf("No problems in %s.\n", paths.Lua)
		default:
			fmt.Println(config.Redact(strings.Join(problems, "\n")))
		}
		if err == nil && len(problems) > 0 {
			return exitWith(control.Failed)
		}
		return err
	})
	return cmd
}

func luaEjectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "eject MODULE",
		Short: "Copy a shipped module into your scripts, where it replaces the shipped one",
		Args:  cobra.MaximumNArgs(1),
		RunE: located(func(_ *cobra.Command, paths config.Paths, args []string) error {
			if err := paths.Create(); err != nil {
				return err
			}
			target, err := scaffold.Eject(paths.Lua, strings.Join(args, ""))
			if errors.Is(err, scaffold.ErrUnknown) {
				return control.Errorf(control.Usage, "name one of the shipped modules:\n  %s", strings.Join(scaffold.Modules(), "\n  "))
			} else if err == nil {
				fmt.Printf("Wrote %s. Upgrades leave it alone; delete it to go back to the shipped one.\n", target)
			}
			return err
		}),
	}
}

func luaReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Run stored messages through the scripts on disk, with no effects, and list what would differ",
		Args:  cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	since := cmd.Flags().String("since", "7d", "how far back to go")
	all := cmd.Flags().Bool("all", false, "also list the messages that depend on what is not stored")
	cmd.RunE = withDatabase(func(cmd *cobra.Command, cfg *config.Config, db *store.DB, _ []string) error {
		age, err := duration.Parse(*since, time.Second)
		if err != nil {
			return control.Errorf(control.Usage, "--since %v", err)
		}
		debug.SetGCPercent(manyStatesGC)
		report, err := replay.Run(cmd.Context(), cfg, db, time.Now().Add(-age))
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(report)
		}
		fmt.Print(report.Text(*all))
		return nil
	})
	return cmd
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/script/loader"
	"bridge/host/script/luatest"
	"bridge/host/script/replay"
	"bridge/host/script/scaffold"
	"bridge/host/store"
	"bridge/host/sys/duration"
)

func luaCommand() *cobra.Command {
	return parent("lua", "Write, check and test your scripts",
		withAction(command("init", "Write a starter init.lua, a test, and what an editor needs to complete the API"), located(initScripts)),
		withAction(jsonCommand("check", "Report load errors, unknown settings, words, events and filters, and duplicate names"), located(checkScripts)),
		luaTestCommand(), luaReplayCommand(), luaEjectCommand())
}

// manyStatesGC lets the heap grow further between collections, in commands that make Lua states by the thousand.
const manyStatesGC = 500

func luaTestCommand() *cobra.Command {
	cmd := command("test [PATH...]", "Run the *_test.lua files of your scripts, with no token, daemon, network or agent")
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
			return badUsage("--format must be text, tap or junit, not %q", *format)
		}
		if *format == "text" {
			job.Notes = os.Stdout
		}
		if *watch {
			return job.Watch(cmd.Context(), func(err error) { fmt.Fprintln(os.Stderr, "bridge:", err) })
		}
		passed, err := job.Run(cmd.Context())
		return cmp.Or(err, failUnless(passed))
	})
	return cmd
}

func initScripts(_ *cobra.Command, paths config.Paths, _ []string) error {
	if err := paths.Create(); err != nil {
		return err
	}
	written, err := scaffold.Init(paths.Lua)
	return confirm(err, fmt.Sprintf("Wrote %s in %s.\n", strings.Join(append(written, scaffold.Types), ", "), paths.Lua)+
		"Open that folder in your editor. Tests go in init_test.lua, and `bridge lua test` runs them.")
}

func checkScripts(cmd *cobra.Command, paths config.Paths, _ []string) error {
	problems, err := loader.Check(cmd.Context(), os.DirFS(paths.Lua), paths)
	if err != nil {
		return err
	}
	ok, text := len(problems) == 0, cmp.Or(config.Redact(strings.Join(problems, "\n")), "No problems in "+paths.Lua+".")
	return cmp.Or(show(cmd, map[string]any{"ok": ok, "problems": append([]string{}, problems...)}, text+"\n"), failUnless(ok))
}

func luaEjectCommand() *cobra.Command {
	cmd := command("eject MODULE", "Copy a shipped module into your scripts, where it replaces the shipped one")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = located(func(_ *cobra.Command, paths config.Paths, args []string) error {
		if err := paths.Create(); err != nil {
			return err
		}
		target, err := scaffold.Eject(paths.Lua, strings.Join(args, ""))
		if errors.Is(err, scaffold.ErrUnknown) {
			return badUsage("name one of the shipped modules:\n  %s", strings.Join(scaffold.Modules(), "\n  "))
		}
		return confirm(err, "Wrote "+target+". Upgrades leave it alone; delete it to go back to the shipped one.")
	})
	return cmd
}

func luaReplayCommand() *cobra.Command {
	cmd := jsonCommand("replay", "Run stored messages through the scripts on disk, with no effects, and list what would differ")
	since := cmd.Flags().String("since", "7d", "how far back to go")
	all := cmd.Flags().Bool("all", false, "also list the messages that depend on what is not stored")
	cmd.RunE = withDatabase(func(cmd *cobra.Command, cfg *config.Config, db *store.DB, _ []string) error {
		age, err := duration.Parse(*since, time.Second)
		if err != nil {
			return badUsage("--since %v", err)
		}
		debug.SetGCPercent(manyStatesGC)
		report, err := replay.Run(cmd.Context(), cfg, db, time.Now().Add(-age))
		if err != nil {
			return err
		}
		return show(cmd, report, report.Text(*all))
	})
	return cmd
}

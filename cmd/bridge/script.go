package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/luatest"
)

func scriptCommands() []*cobra.Command {
	lua := &cobra.Command{Use: "lua", Short: "Write, check and test your scripts"}
	lua.AddCommand(luaTestCommand())
	return []*cobra.Command{lua, whyCommand()}
}

// located gives a command the bridge's folders, whatever the state of .env.
func located(run func(cmd *cobra.Command, paths config.Paths, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		paths, err := config.Locate()
		if err != nil {
			return err
		}
		return run(cmd, paths, args)
	}
}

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

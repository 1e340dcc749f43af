package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/engines"
	"bridge/host/chat/render"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/store"
)

func buildsCommand() *cobra.Command {
	cmd := command("builds", "List the running, waiting and latest finished builds")
	cmd.PersistentFlags().Bool("json", false, "print JSON")
	cmd.RunE = outsideRuns(func(cmd *cobra.Command, paths config.Paths, _ []string) error {
		list, err := readBuilds(paths)
		if err != nil {
			return err
		}
		return show(cmd, list, describeBuilds(list))
	})
	cmd.AddCommand(&cobra.Command{Use: "list", Short: cmd.Short, Args: cobra.NoArgs, RunE: cmd.RunE}, &cobra.Command{
		Use: "cancel NUMBER", Short: "Stop a build and keep its work on its branch", Args: cobra.ExactArgs(1), RunE: outsideRuns(cancelBuild),
	})
	return cmd
}

// cancelBuild works with no daemon too, by the build's own files.
func cancelBuild(cmd *cobra.Command, paths config.Paths, args []string) error {
	id, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil {
		return badUsage("%q is not a build's number: `bridge builds` lists them", args[0])
	}
	list, err := readBuilds(paths)
	if err != nil || !slices.ContainsFunc(list, func(b builds.Build) bool { return b.ID == id && b.State != builds.Finished }) {
		return cmp.Or(err, builds.ErrNotOpen)
	}
	if err = call(cmd, builds.StopMethod, id, nil); errors.Is(err, control.ErrNotRunning) {
		err = builds.Processes{Dir: paths.State}.Stop(id, agent.CodeStopped)
	}
	if err != nil {
		return err
	}
	return show(cmd, map[string]int64{"stopping": id}, fmt.Sprintf("Stopping build %d.\n", id))
}

func buildWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use: builds.Subcommand + " FOLDER", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: outsideRuns(func(cmd *cobra.Command, paths config.Paths, args []string) error {
			return builds.Work(cmd.Context(), paths, args[0], func(programs map[string]string) agent.Engine {
				return engines.New(programs, os.Environ(), paths.State)
			})
		}),
	}
}

func readBuilds(paths config.Paths) ([]builds.Build, error) {
	return listStored(paths.State, func(db *store.DB) ([]builds.Build, error) {
		return builds.List(db, builds.Processes{Dir: paths.State}, 10)
	})
}

func describeBuilds(list []builds.Build) string {
	if len(list) == 0 {
		return "No builds. Send `build PROJECT: task` to the bot.\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NUMBER\tSTATE\tPROJECT\tBRANCH\tTASK")
	for _, b := range list {
		state := b.State
		if b.Run != nil && b.Run.Code == "" && b.Check != nil && b.Check.Result == builds.Failed {
			state = "check_failed"
		} else if b.Run != nil {
			state = cmp.Or(b.Run.Code, "done")
		} else if b.Asking != 0 {
			state = "asking"
		}
		task := render.Visible(strings.Join(strings.Fields(b.Task), " "))
		_, _ = fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%.60s\n", b.ID, state, render.Visible(b.Project), b.Worktree.Branch, task)
	}
	_ = table.Flush() // a Builder does not fail
	return text.String()
}

func agentToolsCommand() *cobra.Command {
	return &cobra.Command{
		Use: engines.ToolsCommand + " ADDRESS", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return control.Pipe(cmd.Context(), args[0], os.Getenv(control.PipeKeyVar), os.Stdin, os.Stdout)
		},
	}
}

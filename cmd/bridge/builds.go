package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/claude"
	"bridge/host/chat/render"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/store"
)

func buildsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "builds",
		Short: "List the running, waiting and latest finished builds",
		Args:  cobra.NoArgs,
	}
	asJSON := cmd.PersistentFlags().Bool("json", false, "print JSON")
	cmd.RunE = outsideRuns(func(_ *cobra.Command, paths config.Paths, _ []string) error {
		list, err := readBuilds(paths)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(list)
		}
		return printBuilds(list)
	})
	cmd.AddCommand(&cobra.Command{Use: "list", Short: cmd.Short, Args: cobra.NoArgs, RunE: cmd.RunE}, &cobra.Command{
		Use:   "cancel NUMBER",
		Short: "Stop a build and keep its work on its branch",
		Args:  cobra.ExactArgs(1),
		RunE: outsideRuns(func(cmd *cobra.Command, paths config.Paths, args []string) error {
			id, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil {
				return control.Errorf(control.Usage, "%q is not a build's number: `bridge builds` lists them", args[0])
			}
			if err := cancelBuild(cmd, paths, id); err != nil {
				return err
			} else if *asJSON {
				return printJSON(map[string]int64{"stopping": id})
			}
			fmt.Printf("Stopping build %d.\n", id)
			return nil
		}),
	})
	return cmd
}

// cancelBuild works with no daemon too, by the build's own files.
func cancelBuild(cmd *cobra.Command, paths config.Paths, id int64) error {
	list, err := readBuilds(paths)
	if err != nil || !slices.ContainsFunc(list, func(b builds.Build) bool { return b.ID == id && b.State != builds.Finished }) {
		return cmp.Or(err, builds.ErrNotOpen)
	}
	if err := call(cmd, builds.StopMethod, id, nil); !errors.Is(err, control.ErrNotRunning) {
		return err
	}
	return builds.Processes{Dir: paths.State}.Stop(id, agent.CodeStopped)
}

func buildWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use: builds.Subcommand + " FOLDER", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: outsideRuns(func(cmd *cobra.Command, paths config.Paths, args []string) error {
			return builds.Work(cmd.Context(), paths, args[0], func(program string) agent.Engine {
				return claude.Engine{Executable: program, Env: os.Environ()}
			})
		}),
	}
}

func readBuilds(paths config.Paths) ([]builds.Build, error) {
	db, err := store.OpenReadOnly(paths.State)
	if errors.Is(err, fs.ErrNotExist) {
		return []builds.Build{}, nil
	} else if err != nil {
		return nil, err
	}
	list, err := builds.List(db, builds.Processes{Dir: paths.State}, 10)
	return list, errors.Join(err, db.Close())
}

func printBuilds(list []builds.Build) error {
	if len(list) == 0 {
		fmt.Println("No builds. Send `build PROJECT: task` to the bot.")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NUMBER\tSTATE\tPROJECT\tBRANCH\tTASK")
	for _, b := range list {
		state := b.State
		if b.Run != nil {
			state = cmp.Or(b.Run.Code, "done")
		} else if b.Asking != 0 {
			state = "asking"
		}
		task := render.Visible(strings.Join(strings.Fields(b.Task), " "))
		_, _ = fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%.60s\n", b.ID, state, render.Visible(b.Project), b.Worktree.Branch, task)
	}
	return table.Flush()
}

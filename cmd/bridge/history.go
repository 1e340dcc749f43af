package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"bridge/host/chat/receipt"
	"bridge/host/config"
	"bridge/host/ops/logs"
	"bridge/host/store"
)

func whyCommand() *cobra.Command {
	cmd := jsonCommand("why [ID]", "Tell what became of a message, by default the latest")
	cmd.Args = cobra.MaximumNArgs(1)
	list := cmd.Flags().Bool("list", false, "list the latest 20 messages with their ids")
	cmd.RunE = withDatabase(func(cmd *cobra.Command, _ *config.Config, db *store.DB, args []string) error {
		stories, err := findStories(db, args, *list)
		if err != nil {
			return err
		} else if *list {
			return show(cmd, stories, lines(stories, func(s receipt.Story) string { return s.Line() }))
		}
		return show(cmd, stories[0], stories[0].Report())
	})
	return cmd
}

func findStories(db *store.DB, args []string, list bool) ([]receipt.Story, error) {
	if len(args) == 0 {
		limit := 1
		if list {
			limit = 20
		}
		stories, err := receipt.Recent(db, limit)
		if err == nil && len(stories) == 0 {
			err = errors.New("no message is stored yet")
		}
		return stories, err
	}
	id, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil {
		return nil, badUsage("%.40q is no id; `bridge why --list` shows the latest", args[0])
	}
	story, err := receipt.Tell(db, id)
	if err != nil {
		return nil, err
	} else if story == nil {
		return nil, fmt.Errorf("no message %d is stored; `bridge why --list` shows the latest", id)
	}
	return []receipt.Story{*story}, nil
}

func logsCommand() *cobra.Command {
	cmd := command("logs [messages|crash]", "Show the end of the daemon's log, of its messages, or of the service's crashes")
	cmd.ValidArgs = []string{"messages", "crash"}
	cmd.Args = cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs)
	follow := cmd.Flags().BoolP("follow", "f", false, "go on showing new lines")
	count := cmd.Flags().IntP("lines", "n", 50, "how many lines to start with")
	cmd.RunE = located(func(cmd *cobra.Command, paths config.Paths, args []string) (err error) {
		if *count < 0 {
			return badUsage("--lines must be 0 or more")
		}
		name := logs.MainFile
		if len(args) > 0 {
			name = map[string]string{"messages": logs.MessagesFile, "crash": logs.CrashFile}[args[0]]
		}
		reader := logs.Reader{Path: filepath.Join(paths.Logs, name), To: os.Stdout}
		if err = reader.Tail(*count); errors.Is(err, fs.ErrNotExist) {
			_, err = fmt.Fprintf(os.Stderr, "Nothing has been written to %s yet.\n", reader.Path)
		}
		if err != nil || !*follow {
			return err
		}
		return reader.Follow(cmd.Context())
	})
	return cmd
}

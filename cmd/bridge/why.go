package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"bridge/host/chat/receipt"
	"bridge/host/config"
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

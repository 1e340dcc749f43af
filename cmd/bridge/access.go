package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"bridge/host/chat/access"
	"bridge/host/chat/inbox"
	"bridge/host/chat/render"
	"bridge/host/config"
	"bridge/host/control"
)

func accessCommand() *cobra.Command {
	cmd := parent("access", "List or change who may talk to the bot",
		withAction(jsonCommand("list", "List the allowed ids, and who was turned away lately"), atTerminal(listAccess)),
		accessChangeCommand("add", "Allow users or chats", access.Add),
		accessChangeCommand("remove", "Stop allowing users or chats", access.Remove),
	)
	cmd.Long = cmd.Short + ". In a group, both the group and the user must be allowed."
	return cmd
}

func listAccess(cmd *cobra.Command, cfg *config.Config, _ []string) error {
	strangers, err := listStored(cfg.State, inbox.Strangers)
	if err != nil {
		return err
	}
	allowed := access.New(cfg, nil)
	strangers = slices.DeleteFunc(strangers, func(s inbox.Stranger) bool { return allowed.Allows(s.Chat, s.User) })
	return show(cmd, map[string]any{
		"owner": cfg.OwnerID, "chat": cfg.ChatID, "allowed": append([]int64{}, cfg.Allowed...),
		"turned_away": append([]inbox.Stranger{}, strangers...),
	}, describeAccess(cfg, strangers))
}

func describeAccess(cfg *config.Config, strangers []inbox.Stranger) (text string) {
	if cfg.OwnerID != 0 {
		text += fmt.Sprintf("%d\towner\n", cfg.OwnerID)
	}
	if cfg.ChatID != cfg.OwnerID {
		text += fmt.Sprintf("%d\tthe owner's chat\n", cfg.ChatID)
	}
	text += lines(cfg.Allowed, func(id int64) string { return fmt.Sprintf("%d\tallowed", id) })
	return text + lines(strangers, func(s inbox.Stranger) string {
		return fmt.Sprintf("turned away: user %d in chat %d (%s)", s.User, s.Chat, render.Visible(s.Name))
	})
}

func accessChangeCommand(name, short string, change func(*config.Config, []int64) error) *cobra.Command {
	cmd := command(name+" ID...", short)
	cmd.DisableFlagParsing = true // a group's id is negative, and would be taken for a flag
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
		var ids []int64
		for _, arg := range args {
			switch id, err := strconv.ParseInt(arg, 10, 64); {
			case arg == "--help" || arg == "-h":
				return cmd.Help()
			case arg == "--":
			case err != nil || id == 0:
				return badUsage("%q is not a numeric id: have them write to the bot, then see `bridge access list`", arg)
			default:
				ids = append(ids, id)
			}
		}
		if err := change(cfg, ids); err != nil {
			return err
		}
		if err := call(cmd, "access.reload", nil, nil); !errors.Is(err, control.ErrNotRunning) {
			return err
		}
		return nil
	})
	return cmd
}

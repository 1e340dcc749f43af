package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/spf13/cobra"

	"bridge/host/chat/access"
	"bridge/host/chat/inbox"
	"bridge/host/chat/render"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/store"
)

func accessCommand() *cobra.Command {
	cmd := parent("access", "List or change who may talk to the bot",
		accessListCommand(),
		accessChangeCommand("add", "Allow users or chats", access.Add),
		accessChangeCommand("remove", "Stop allowing users or chats", access.Remove),
	)
	cmd.Long = cmd.Short + ". In a group, both the group and the user must be allowed."
	return cmd
}

func accessListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the allowed ids, and who was turned away lately", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = atTerminal(func(_ *cobra.Command, cfg *config.Config, _ []string) error {
		strangers, err := turnedAway(cfg)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(map[string]any{
				"owner": cfg.OwnerID, "chat": cfg.ChatID, "allowed": append([]int64{}, cfg.Allowed...), "turned_away": strangers,
			})
		}
		if cfg.OwnerID != 0 {
			fmt.Printf("%d\towner\n", cfg.OwnerID)
		}
		if cfg.ChatID != cfg.OwnerID {
			fmt.Printf("%d\tthe owner's chat\n", cfg.ChatID)
		}
		for _, id := range cfg.Allowed {
			fmt.Printf("%d\tallowed\n", id)
		}
		for _, s := range strangers {
			fmt.Printf("turned away: user %d in chat %d (%s)\n", s.User, s.Chat, render.Visible(s.Name))
		}
		return nil
	})
	return cmd
}

// turnedAway lists the latest senders who are still not allowed.
func turnedAway(cfg *config.Config) ([]inbox.Stranger, error) {
	still := []inbox.Stranger{}
	db, err := store.OpenReadOnly(cfg.State)
	if errors.Is(err, fs.ErrNotExist) {
		return still, nil
	} else if err != nil {
		return nil, err
	}
	strangers, err := inbox.Strangers(db)
	for _, s := range strangers {
		if !access.New(cfg, nil).Allows(s.Chat, s.User) {
			still = append(still, s)
		}
	}
	return still, errors.Join(err, db.Close())
}

func accessChangeCommand(name, short string, change func(*config.Config, []int64) error) *cobra.Command {
	return &cobra.Command{
		Use:   name + " ID...",
		Short: short,
		// A group's id is negative, and would be taken for a flag.
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(1),
		RunE: configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
			var ids []int64
			for _, arg := range args {
				switch id, err := strconv.ParseInt(arg, 10, 64); {
				case arg == "--help" || arg == "-h":
					return cmd.Help()
				case arg == "--":
				case err != nil || id == 0:
					return control.Errorf(control.Usage, "%q is not a numeric id: have them write to the bot, then see `bridge access list`", arg)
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
		}),
	}
}

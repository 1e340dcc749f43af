package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/access"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/sessions"
)

func pollCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "poll",
		Short: "Print the waiting messages as JSON",
		Long: "Print messages as JSON. An agent that the bridge started gets those of its own run.\n" +
			"At the keyboard, during a pause, it takes the messages that wait: no agent runs for them, and `bridge reply` answers.",
		Args: cobra.NoArgs,
	}
	taken := cmd.Flags().Bool("taken", false, "print again what was taken at the keyboard and is not answered")
	jsonFlag(cmd) // it prints nothing else, but agents pass the flag by habit
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var messages json.RawMessage
		if control.InRun() {
			if err := call(cmd, "poll", nil, &messages); err != nil {
				return err
			}
			return printJSON(messages)
		}
		cfg, err := config.Load()
		if err == nil {
			err = access.AtTerminal(cfg)
		}
		switch {
		case err != nil:
			return err
		case !*taken:
			return takeMessages(cmd, cfg)
		}
		if err := callStarting(cmd, "keyboard.taken", nil, &messages); err != nil {
			return err
		}
		return printJSON(messages)
	}
	return cmd
}

// takeMessages takes only what it has printed.
func takeMessages(cmd *cobra.Command, cfg *config.Config) error {
	var parcels []sessions.Offered
	if !runs.Paused(cfg.Paths) {
		fmt.Fprintln(os.Stderr, "bridge: not paused, so the bot answers by itself. `bridge pause` makes messages wait for you.")
	} else if err := callStarting(cmd, "keyboard.offer", nil, &parcels); err != nil {
		return err
	}
	messages := []sessions.Message{}
	var owners chat.Place
	for _, parcel := range parcels {
		if messages = append(messages, parcel.Messages...); parcel.Messages[0].Owner {
			owners = parcel.Messages[0].Place
		}
	}
	if err := printJSON(messages); err != nil || len(parcels) == 0 {
		return err
	}
	var missed []int64
	if err := call(cmd, "keyboard.take", parcels, &missed); err != nil {
		return fmt.Errorf("these messages may not have been taken, so poll again, also with --taken: %w", err)
	}
	if len(missed) > 0 {
		fmt.Fprintf(os.Stderr, "bridge: leave %v alone: they were edited, taken or started meanwhile.\n", missed)
	}
	if len(missed) < len(parcels) {
		oweReply("", owners)
	}
	return nil
}

func replyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reply [TEXT...]",
		Short: "Answer the messages that `bridge poll` took",
		Long: "Answer the messages that `bridge poll` took, in Markdown. The text may also come on standard input.\n" +
			"When none waits for an answer, it goes to the owner.",
	}
	to := cmd.Flags().Int64("to", 0, "answer only the message with this `id`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		text, err := textOf(cmd.Context(), args)
		if err != nil {
			return err
		}
		delay, err := sessions.SendReply(cmd.Context(), sessions.ReplyRequest{Replied: sessions.Replied{Text: text}, To: *to})
		if err != nil {
			return err
		}
		if settleReply(); delay != "" {
			fmt.Fprintln(os.Stderr, "bridge: the reply is", delay)
		}
		return nil
	}
	return withFreeText(cmd)
}

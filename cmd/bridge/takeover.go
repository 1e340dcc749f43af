package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/daemon"
	"bridge/host/ops/autostart"
	"bridge/host/sessions"
)

func pauseCommand() *cobra.Command {
	return setPausedCommand("pause", true, "Keep runs from starting, so that you can answer from this keyboard",
		"Paused. Running agents go on, and new messages wait: `bridge poll` takes them, `bridge reply` answers.")
}

func resumeCommand() *cobra.Command {
	return setPausedCommand("resume", false, "Let runs start again", "Resumed.")
}

func setPausedCommand(name string, paused bool, short, done string) *cobra.Command {
	return withAction(command(name, short), atTerminal(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		if err := cfg.Create(); err != nil {
			return err
		}
		defer func() { _ = call(cmd, daemon.PauseChangedMethod, nil, nil) }() // a daemon that starts later tells the other computers itself
		return confirm(runs.SetPaused(cfg.Paths, paused), done)
	}))
}

func pausedCommand() *cobra.Command {
	cmd := jsonCommand("paused", "Exit 0 when paused and 1 when not")
	cmd.Long = "Exit 0 when paused and 1 when not. It needs no daemon, and prints nothing in a script."
	cmd.RunE = located(func(cmd *cobra.Command, paths config.Paths, _ []string) error {
		paused, text := runs.Paused(paths), ""
		if isTerminal(os.Stdout) {
			text = map[bool]string{true: "paused\n", false: "not paused\n"}[paused]
		}
		return cmp.Or(show(cmd, map[string]bool{"paused": paused}, text), failUnless(paused))
	})
	return cmd
}

func pollCommand() *cobra.Command {
	cmd := jsonCommand("poll", "Print the waiting messages as JSON") // it prints nothing else, but agents pass the flag by habit
	cmd.Long = "Print messages as JSON. An agent that the bridge started gets those of its own run.\n" +
		"At the keyboard, during a pause, it takes the messages that wait: no agent runs for them, and `bridge reply` answers."
	taken := cmd.Flags().Bool("taken", false, "print again what was taken at the keyboard and is not answered")
	atKeyboard := atTerminal(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		if !*taken {
			return takeMessages(cmd, cfg)
		}
		return printMessages(cmd, "keyboard.taken")
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if control.InRun() {
			return printMessages(cmd, "poll")
		}
		return atKeyboard(cmd, args)
	}
	return cmd
}

func printMessages(cmd *cobra.Command, method string) error {
	var messages json.RawMessage
	if err := autostart.Call(cmd.Context(), method, nil, &messages); err != nil {
		return err
	}
	return printJSON(messages)
}

// takeMessages takes only what it has printed.
func takeMessages(cmd *cobra.Command, cfg *config.Config) error {
	var offers []sessions.Offered
	if !runs.Paused(cfg.Paths) {
		fmt.Fprintln(os.Stderr, "bridge: not paused, so the bot answers by itself. `bridge pause` makes messages wait for you.")
	} else if err := autostart.Call(cmd.Context(), "keyboard.offer", nil, &offers); err != nil {
		return err
	}
	messages := []sessions.Message{}
	var owners chat.Place
	for _, offer := range offers {
		if messages = append(messages, offer.Messages...); offer.Messages[0].Owner {
			owners = offer.Messages[0].Place
		}
	}
	if err := printJSON(messages); err != nil || len(offers) == 0 {
		return err
	}
	var missed []int64
	if err := call(cmd, "keyboard.take", offers, &missed); err != nil {
		return fmt.Errorf("these messages may not have been taken, so poll again, also with --taken: %w", err)
	}
	if len(missed) > 0 {
		fmt.Fprintf(os.Stderr, "bridge: leave %v alone: they were edited, taken or started meanwhile.\n", missed)
	}
	if len(missed) < len(offers) {
		oweReply("", owners)
	}
	return nil
}

func replyCommand() *cobra.Command {
	cmd := command("reply [TEXT...]", "Answer the messages that `bridge poll` took")
	cmd.Long = "Answer the messages that `bridge poll` took, in Markdown. The text may also come on standard input.\n" +
		"When none waits for an answer, it goes to the owner."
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

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/control"
	"bridge/host/sessions"
)

// ignoringSession lets a wrapper pass --session and --timeout to every command, even one that has no use for them.
func ignoringSession(cmd *cobra.Command) *cobra.Command {
	for _, name := range []string{"session", "timeout"} {
		cmd.Flags().String(name, "", "has no effect here")
		cmd.Flags().Lookup(name).Hidden = true
	}
	return cmd
}

// session is what a command that speaks for one gets from --session and --timeout.
type session struct {
	*sessions.Client
	timeout time.Duration
}

func asSession(cmd *cobra.Command, run func(ctx context.Context, s session, words []string) error) {
	name := cmd.Flags().String("session", "", "the session's `NAME` (default $TELEGRAM_SESSION, or the folder's name)")
	timeout := cmd.Flags().String("timeout", "", "how long to wait for a reply: seconds, or a `DURATION` such as 5m")
	cmd.RunE = func(cmd *cobra.Command, words []string) (err error) {
		s := session{timeout: sessions.Configured}
		if cmd.Flags().Changed("timeout") {
			if s.timeout, err = sessions.Timeout("--timeout", *timeout); err != nil {
				return err
			}
		}
		if s.Client, err = sessions.NewClient(*name); err != nil {
			return err
		}
		switch err = run(cmd.Context(), s, words); {
		case errors.Is(err, sessions.ErrStopped):
			fmt.Println("__STOP__")
			return exitWith(control.Stopped)
		case errors.Is(err, context.Canceled):
			return errors.New("interrupted")
		}
		return err
	}
}

func (s session) notify(ctx context.Context, notice sessions.Notice) error {
	delayed, err := s.Notify(ctx, notice)
	if delayed != "" {
		fmt.Fprintln(os.Stderr, "bridge: the message is", delayed)
	}
	return err
}

func printReply(reply sessions.Reply) error {
	_, err := fmt.Println(reply.Text)
	return err
}

func notifyCommand() *cobra.Command {
	cmd := command("notify [TEXT...]", "Send the owner a message")
	cmd.Long = "Send the owner a message, from the arguments or else from stdin.\n" +
		"When Telegram cannot be reached, the message is stored and sent later. If Telegram refuses it, this exits 1."
	var notice sessions.Notice
	cmd.Flags().StringVar(&notice.File, "file", "", "send the file at `PATH`, with the text as its caption")
	cmd.Flags().BoolVar(&notice.Markdown, "markdown", false, "format the text as Markdown")
	cmd.Flags().BoolVar(&notice.Report, "report", false, "also keep the text as the latest report")
	cmd.Flags().BoolVar(&notice.Voice, "voice", false, "also send the text as a voice note")
	asSession(cmd, func(ctx context.Context, s session, words []string) (err error) {
		if notice.File == "" || len(words) > 0 {
			if notice.Text, err = textOf(ctx, words); err != nil {
				return err
			}
		}
		if err = s.notify(ctx, notice); err == nil {
			settleReply()
		}
		return err
	})
	return withFreeText(cmd)
}

const waitHelp = "\nIt exits 3 when the time is up, and prints __STOP__ and exits 4 when it is stopped from the chat."

func askCommand() *cobra.Command {
	cmd := command("ask [QUESTION...]", "Ask the owner a question, and print the answer")
	cmd.Long = "Ask the owner a question, and print the answer. It waits for $TELEGRAM_ASK_TIMEOUT, or 6 hours." + waitHelp
	var question sessions.Question
	cmd.Flags().StringArrayVar(&question.Choices, "choice", nil, "offer a button with this `LABEL`; may be repeated")
	cmd.Flags().StringVar(&question.Exact, "exact", "", "accept only this `PHRASE`, typed by the owner")
	cmd.Flags().BoolVar(&question.Markdown, "markdown", false, "format the question as Markdown")
	asSession(cmd, func(ctx context.Context, s session, words []string) (err error) {
		// An unset shell variable must not turn a grave question into one that anything answers.
		if cmd.Flags().Changed("exact") && question.Exact == "" {
			return badUsage("--exact needs a phrase")
		}
		if question.Text, err = textOf(ctx, words); err != nil {
			return err
		}
		settleReply()
		return s.Ask(ctx, question, s.timeout, printReply)
	})
	return withFreeText(cmd)
}

func listenCommand() *cobra.Command {
	cmd := command("listen", "Wait for one message to this session, and print it")
	cmd.Long = "Wait for one message to this session, and print it. It waits for $TELEGRAM_LISTEN_TIMEOUT, or 6 hours." + waitHelp
	asSession(cmd, func(ctx context.Context, s session, _ []string) error {
		return s.Listen(ctx, s.timeout, func(reply sessions.Reply) error {
			err := printReply(reply)
			if err == nil {
				oweReply(reply.Session, reply.Place)
			}
			return err
		})
	})
	return cmd
}

func testCommand() *cobra.Command {
	cmd := command("test", "Check that messages go both ways")
	cmd.Long = "Send a note, ask for a reply and print it. It waits for 300 seconds." + waitHelp
	asSession(cmd, func(ctx context.Context, s session, _ []string) error {
		if s.timeout == sessions.Configured {
			s.timeout = 5 * time.Minute
		}
		if err := s.notify(ctx, sessions.Notice{Text: cmd.CommandPath(), Test: true}); err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "Reply to the bot's question in Telegram.")
		return confirm(s.Ask(ctx, sessions.Question{Text: cmd.CommandPath(), Test: true}, s.timeout, printReply), "Two-way OK")
	})
	return cmd
}

func sessionsCommand() *cobra.Command {
	return withAction(jsonCommand("sessions", "List the live sessions"), func(cmd *cobra.Command, _ []string) error {
		live := []sessions.Session{}
		err := call(cmd, sessions.ListMethod, nil, &live)
		if errors.Is(err, control.ErrNotRunning) {
			err = checkConfigured()
		}
		if err != nil {
			return err
		}
		return show(cmd, live, cmp.Or(lines(live, func(s sessions.Session) string { return s.Name }), "(no live sessions)\n"))
	})
}

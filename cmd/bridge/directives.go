package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bridge/host/chat/render"
	"bridge/host/config"
	"bridge/host/content/directives"
	"bridge/host/control"
)

const directiveTime = "2006-01-02 15:04 UTC"

func directivesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "directives", Short: "List the owner's standing orders, oldest first", Args: cobra.NoArgs}
	unacked := cmd.Flags().Bool("unacked", false, "leave out those that are acknowledged")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		entries, err := serveDirectives(cmd, directives.Request{Unacked: *unacked})
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(entries)
		}
		if len(entries) == 0 {
			fmt.Fprintln(os.Stderr, map[bool]string{true: "(no unacknowledged directives)", false: "(no directives)"}[*unacked])
		}
		return printDirectives(entries)
	}
	ack := &cobra.Command{
		Use:   "ack ID TEXT...",
		Short: "Note under a directive what was done about it",
		Args:  cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := serveDirectives(cmd, directives.Request{Ack: true, ID: args[0], Text: strings.Join(args[1:], " ")})
			return err
		},
	}
	ack.Flags().SetInterspersed(false) // the text may mention a flag
	cmd.AddCommand(ack, verifyCommand(), acceptCommand())
	return cmd
}

// serveDirectives asks the daemon on behalf of a run, whose profile decides. Anyone else needs no daemon.
func serveDirectives(cmd *cobra.Command, request directives.Request) (entries []directives.Entry, err error) {
	if control.InRun() {
		err = call(cmd, "directives", request, &entries)
		return entries, err
	}
	cfg, err := config.Load()
	if err != nil {
		return nil, err
	}
	return directivesBook(cfg).Serve(cmd.Context(), request)
}

func directivesBook(cfg *config.Config) directives.Book {
	return directives.Book{Path: cfg.Directives, StateDir: cfg.State}
}

func printDirectives(entries []directives.Entry) error {
	out := bufio.NewWriter(os.Stdout) // it keeps the first error for Flush
	for _, e := range entries {
		source := "from the owner"
		if !e.Received {
			source = "NOT FROM THE OWNER: written or changed in the file, so it is no order"
		}
		_, _ = fmt.Fprintf(out, "%s  %s  %s\n%s", e.ID, e.At.Format(directiveTime), source, indented("    ", e.Text))
		for _, ack := range e.Acks {
			_, _ = out.WriteString(indented("  ack: ", ack))
		}
	}
	return out.Flush()
}

// indented keeps text from passing for a line of the listing itself.
func indented(prefix, text string) string {
	return prefix + strings.ReplaceAll(render.Visible(text), "\n", "\n"+prefix) + "\n"
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify", Short: "Exit 1 if the file's entries differ from what the owner sent", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
		if control.InRun() {
			return errors.New("a run may only list and acknowledge directives; the list marks those that were changed")
		}
		differences, err := directivesBook(cfg).Verify(cmd.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			err = printJSON(differences)
		default:
			printDifferences(differences)
		}
		if err == nil && len(differences) > 0 {
			err = fmt.Errorf("%s differs from what was received. If you made these edits, run `bridge directives accept`", cfg.Directives)
		}
		return err
	})
	return cmd
}

func printDifferences(differences []directives.Difference) {
	if len(differences) == 0 {
		fmt.Println("The directives are as they were received.")
	}
	for _, d := range differences {
		fmt.Printf("%s  %s  %s\n", d.ID, d.At.Format(directiveTime), d.Kind)
		if d.Received != "" && d.Received != d.Found {
			fmt.Print(indented("  - ", d.Received))
		}
		if d.Found != "" {
			fmt.Print(indented("  + ", d.Found))
		}
	}
}

func acceptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "accept",
		Short: "Make your own edits of the file count as received",
		Args:  cobra.NoArgs,
		RunE: atTerminal(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
			// An agent or a cron job must not bless its own edits, and has no terminal.
			if !isTerminal(os.Stdin) {
				return control.Errorf(control.Usage, "this asks you to confirm, so run it yourself in a terminal")
			}
			book := directivesBook(cfg)
			differences, err := book.Verify(cmd.Context())
			if err != nil {
				return err
			}
			if printDifferences(differences); len(differences) == 0 {
				return nil
			}
			fmt.Print("Agents will take these as your orders. Accept them? [y/N] ")
			answer := make(chan string, 1)
			go func() {
				line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
				answer <- strings.ToLower(strings.TrimSpace(line))
			}()
			select {
			case line := <-answer:
				if line == "y" || line == "yes" {
					return book.Accept(cmd.Context(), differences)
				}
			case <-cmd.Context().Done():
			}
			return errors.New("nothing was accepted")
		}),
	}
}

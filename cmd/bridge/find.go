package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"bridge/host/content/search"
	"bridge/host/daemon"
)

func findCommand() *cobra.Command {
	var req daemon.FindRequest
	cmd := jsonCommand("find WORDS...", "Search the notes and past conversations, best first")
	cmd.Flags().StringVar(&req.Open, "open", "", "print the whole of the hit with this `id` instead")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if req.Words = strings.Join(args, " "); (req.Words == "") == (req.Open == "") {
			return badUsage("give either words or --open")
		}
		var results search.Results
		if err := call(cmd, "find", req, &results); err != nil {
			return err
		}
		if len(results.Hits) == 0 && !wantsJSON(cmd) {
			fmt.Fprintln(os.Stderr, "(nothing found)")
		}
		fmt.Fprint(os.Stderr, optional("bridge: the notes were not searched: %s\n", results.NoNotes))
		return show(cmd, results, lines(results.Hits, describeHit))
	}
	return withFreeText(cmd)
}

func describeHit(hit search.Hit) string {
	text := withoutControls(strings.ReplaceAll(hit.ID, "\n", " ")) + "  " + hit.Time.Local().Format("2006-01-02 15:04")
	if hit.File != "" {
		text += indented("  file: ", hit.File)
	} else if hit.Text == "" {
		text += indented("  about: ", hit.Title)
	}
	if hit.Asked != "" {
		text += indented("  asked: ", hit.Asked)
	}
	if body := strings.Join(hit.Lines, "\n") + hit.Text; body != "" {
		text += indented("    ", strings.TrimRight(body, "\r\n"))
	}
	return text
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"bridge/host/content/capture"
	"bridge/host/content/media"
	"bridge/host/control"
)

func mediaCommand() *cobra.Command {
	var req capture.LinkRequest
	cmd := &cobra.Command{
		Use:   "media URL",
		Short: "Print a page's readable text, or a video's metadata and transcript",
		Long:  "Reads a public link. If it cannot, it prints the reason after `blocked:` and exits with 1.",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&req.Kind, "as", "", "read it as a `page` or as a video")
	cmd.Flags().StringVar(&req.Dir, "dir", "", "where to save a PDF or an image; a run's go among its attachments")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if req.URL = args[0]; req.Dir != "" {
			if req.Dir, err = filepath.Abs(req.Dir); err != nil {
				return err
			}
		}
		result, err := atDesk(cmd, "media", req, (*capture.Service).Link)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(result)
		} else {
			printLink(result)
		}
		if err == nil && result.Blocked != "" {
			return exitWith(control.Failed)
		}
		return err
	}
	return cmd
}

func printLink(r media.Result) {
	fields := [][2]string{
		{"url", r.URL}, {"blocked", r.Blocked}, {"kind", r.Kind}, {"no_transcript", r.NoTranscript}, {"detail", r.Detail},
		{"title", r.Title}, {"author", r.Author}, {"published", r.Published}, {"description", r.Description},
		{"text_from", r.TextFrom}, {"path", r.Path},
	}
	if r.Duration > 0 {
		fields = append(fields, [2]string{"seconds", fmt.Sprintf("%.0f", r.Duration)})
	}
	if r.Truncated {
		fields = append(fields, [2]string{"truncated", "true"})
	}
	for _, field := range fields {
		if field[1] != "" {
			fmt.Printf("%s: %s\n", field[0], strings.ReplaceAll(withoutControls(field[1]), "\n", " "))
		}
	}
	if r.Text != "" {
		fmt.Printf("\n%s\n", withoutControls(r.Text))
	}
}

// withoutControls keeps a stranger's text from steering the terminal.
func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func readLinkCommand() *cobra.Command {
	return &cobra.Command{
		Use: capture.ReaderCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := capture.Read(cmd.Context(), os.Stdin)
			if err != nil {
				return err
			}
			return printJSON(result)
		},
	}
}

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"bridge/host/content/capture"
	"bridge/host/content/media"
)

func mediaCommand() *cobra.Command {
	var req capture.LinkRequest
	cmd := jsonCommand("media URL", "Print a page's readable text, or a video's metadata and transcript")
	cmd.Long = "Reads a public link. If it cannot, it prints the reason after `blocked:` and exits with 1."
	cmd.Args = cobra.ExactArgs(1)
	cmd.Flags().StringVar(&req.Kind, "as", "", "read it as a `page` or as a video")
	cmd.Flags().StringVar(&req.Dir, "dir", "", "where to save a PDF or an image; a run's go among its attachments")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if req.URL = args[0]; req.Dir != "" {
			if req.Dir, err = filepath.Abs(req.Dir); err != nil {
				return err
			}
		}
		result, err := callCapture(cmd, "media", req, (*capture.Service).Link)
		if err != nil {
			return err
		}
		return cmp.Or(show(cmd, result, describeLink(result)), failUnless(result.Blocked == ""))
	}
	return cmd
}

func describeLink(r media.Result) (text string) {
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
		text += optional(field[0]+": %s\n", strings.ReplaceAll(field[1], "\n", " "))
	}
	return withoutControls(text + optional("\n%s\n", r.Text))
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

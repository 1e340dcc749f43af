package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"bridge/host/content/capture"
)

// maxNoteInput is what the control channel is sure to carry.
const maxNoteInput = 1 << 20

func noteCommand() *cobra.Command {
	var req capture.NoteRequest
	cmd := jsonCommand("note [TEXT...]", "Save a Markdown note, or add to one")
	cmd.Long = "Saves a note in the inbox of the notes folder, and prints its path there. Without TEXT it reads standard input."
	cmd.Flags().StringVar(&req.Title, "title", "", "the title, which also names the file")
	cmd.Flags().StringSliceVar(&req.Tags, "tag", nil, "a tag; may be repeated")
	cmd.Flags().StringVar(&req.To, "to", "", "add to this note, such as Ideas/garden.md, creating it if need be")
	cmd.Flags().StringArrayVar(&req.Files, "attach", nil, "a file to keep with the note; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if req.Text, err = textOf(cmd.Context(), args); err != nil {
			return err
		}
		if len(req.Text) > maxNoteInput {
			return badUsage("the text is over 1 MB: keep it as a file, with --attach")
		}
		if strings.TrimSpace(req.Text+req.Title) == "" && len(req.Files) == 0 {
			return badUsage("the note is empty: give its text as arguments or on standard input")
		}
		for i, file := range req.Files {
			if req.Files[i], err = filepath.Abs(file); err != nil {
				return err
			}
		}
		saved, err := callCapture(cmd, "note", req, (*capture.Service).Note)
		if err != nil {
			return err
		}
		return show(cmd, saved, saved.Path+"\n")
	}
	return withFreeText(cmd)
}

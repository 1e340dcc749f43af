package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"bridge/host/agent/runs"
	"bridge/host/config"
	"bridge/host/content/capture"
	"bridge/host/content/media"
	"bridge/host/control"
	"bridge/host/script/api"
	"bridge/host/script/loader"
)

// callCapture runs a method in the daemon or, for a user who has none running, in this process.
func callCapture[A, R any](cmd *cobra.Command, name string, args A,
	method func(*capture.Service, context.Context, *runs.Active, A) (R, error),
) (result R, err error) {
	if err = call(cmd, name, args, &result); control.InRun() || !errors.Is(err, control.ErrNotRunning) {
		return result, err
	}
	service, err := localCapture(cmd.Context())
	if err != nil {
		return result, err
	}
	return method(service, cmd.Context(), nil, args)
}

func localCapture(ctx context.Context) (*capture.Service, error) {
	cfg, err := config.Load()
	if err != nil {
		return nil, err
	}
	if err := cfg.Create(); err != nil {
		return nil, err
	}
	scripts, err := loader.Open(ctx, api.Offline(cfg), filepath.Join(cfg.State, "last-good-lua"))
	if err != nil {
		return nil, err
	}
	if err := scripts.Problem(); err != nil {
		fmt.Fprintln(os.Stderr, "bridge: the scripts do not load, so the last good settings are in use:", cfg.Redact(err.Error()))
	}
	g := scripts.Current()
	return &capture.Service{
		Config: cfg, State: filepath.Join(cfg.State, capture.StateFolder),
		Settings: func() capture.Settings { return capture.Settings{Values: g.Settings, Zone: g.Zone} },
	}, nil
}

func sendFileCommand() *cobra.Command {
	var req capture.SendRequest
	cmd := command("send FILE", "Send a file from the calling run's folder to its chat")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.Flags().StringVar(&req.Caption, "caption", "", "words to show with the file")
	cmd.Flags().StringVar(&req.Say, "say", "", "send these words as a voice note instead")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if (len(args) == 0) == (req.Say == "") {
			return badUsage("give either a file or --say")
		}
		if len(args) > 0 {
			if req.Path, err = filepath.Abs(args[0]); err != nil {
				return err
			}
		}
		return call(cmd, "send", req, nil)
	}
	return cmd
}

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

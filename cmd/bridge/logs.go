package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/ops/logs"
)

func logsCommand() *cobra.Command {
	cmd := command("logs [messages|crash]", "Show the end of the daemon's log, of its messages, or of the service's crashes")
	cmd.ValidArgs = []string{"messages", "crash"}
	cmd.Args = cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs)
	follow := cmd.Flags().BoolP("follow", "f", false, "go on showing new lines")
	count := cmd.Flags().IntP("lines", "n", 50, "how many lines to start with")
	cmd.RunE = located(func(cmd *cobra.Command, paths config.Paths, args []string) (err error) {
		if *count < 0 {
			return badUsage("--lines must be 0 or more")
		}
		name := logs.MainFile
		if len(args) > 0 {
			name = map[string]string{"messages": logs.MessagesFile, "crash": logs.CrashFile}[args[0]]
		}
		reader := logs.Reader{Path: filepath.Join(paths.Logs, name), To: os.Stdout}
		if err = reader.Tail(*count); errors.Is(err, fs.ErrNotExist) {
			_, err = fmt.Fprintf(os.Stderr, "Nothing has been written to %s yet.\n", reader.Path)
		}
		if err != nil || !*follow {
			return err
		}
		return reader.Follow(cmd.Context())
	})
	return cmd
}

package main

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bridge/host/sessions"
	"bridge/host/sys/backoff"
)

// withFreeText lets a command's words start with a dash, as "- done" and "-5 degrees" do.
// Only an argument shaped like --name is a flag, so a misspelt one is still refused.
func withFreeText(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.DisableFlagParsing = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags, words := splitFlags(cmd, args)
		if err := cmd.Flags().Parse(flags); err != nil {
			return badUsage("%v\nPut -- before text that looks like a flag. See `%s --help`.", err, cmd.CommandPath())
		}
		if cmd.Flags().Changed("help") {
			return cmd.Help()
		}
		return run(cmd, words)
	}
	return cmd
}

func splitFlags(cmd *cobra.Command, args []string) (flags, words []string) {
	for i := 0; i < len(args); i++ {
		long, dashes := strings.CutPrefix(args[i], "--")
		name, _, _ := strings.Cut(long, "=")
		switch flag := cmd.Flags().Lookup(long); {
		case args[i] == "--":
			return flags, append(words, args[i+1:]...)
		case dashes && flag != nil && flag.NoOptDefVal == "" && i+1 < len(args):
			flags = append(flags, args[i], args[i+1])
			i++
		case dashes && strings.Trim(name, "-") != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") == "",
			args[i] == "-h" && len(args) == 1:
			flags = append(flags, args[i])
		default:
			words = append(words, args[i])
		}
	}
	return flags, words
}

// textOf joins words, or reads stdin if the only word is "-", or if there is none and stdin is no terminal.
func textOf(ctx context.Context, words []string) (string, error) {
	if !slices.Equal(words, []string{"-"}) && (len(words) > 0 || isTerminal(os.Stdin)) {
		return strings.Join(words, " "), nil
	}
	const readAtMost = 2 * sessions.MaxText // above every caller's own limit
	return backoff.Await(ctx, func() (string, error) {
		decoded := transform.NewReader(os.Stdin, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
		data, err := io.ReadAll(io.LimitReader(decoded, readAtMost))
		if len(data) == readAtMost { // trimmed, its start could pass for the whole text
			return string(data), err
		}
		return strings.TrimRight(string(data), "\r\n"), err
	})
}

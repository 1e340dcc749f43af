package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"bridge/host/agent/claude/install"
	"bridge/host/agent/claude/transcripts"
	"bridge/host/config"
	"bridge/host/sessions/mcp"
	"bridge/skills"
)

// claudeCommand makes a command that changes Claude Code's configuration folder.
func claudeCommand(name, short string, change func(configDir string) error) *cobra.Command {
	return withAction(command(name, short), atTerminal(func(*cobra.Command, *config.Config, []string) error {
		dir, err := transcripts.ConfigDir(os.Getenv)
		if err != nil {
			return err
		}
		return change(dir)
	}))
}

func skillsCommand() *cobra.Command {
	apply := func(change func(string, fs.FS) ([]install.Skill, error)) func(string) error {
		return func(dir string) error {
			report, err := change(dir, skills.Files)
			for _, skill := range report {
				fmt.Printf("%s: %s\n", skill.Path, cmp.Or(map[string]string{
					install.Current:    "already installed",
					install.KeptOwn:    "left alone, since a skill of your own has this name",
					install.KeptEdited: "left alone, since you have edited it",
				}[skill.Status], skill.Status))
			}
			if err == nil && len(report) == 0 {
				fmt.Println("The skills were not installed.")
			}
			return err
		}
	}
	return parent("skills", "Teach your own Claude Code sessions to reach you through the bot",
		claudeCommand("install", "Install or update the two skills", apply(install.Skills)),
		claudeCommand("uninstall", "Remove them, unless you have edited them", apply(install.RemoveSkills)),
	)
}

func mcpCommand() *cobra.Command {
	cmd := command("mcp", "Serve reply, notify and ask as MCP tools")
	cmd.Long = "Serve reply, notify and ask as MCP tools on standard input and output:\n  claude mcp add --scope user bridge -- bridge mcp"
	session := cmd.Flags().String("session", "", "the `name` that tags its messages; by default the folder's")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return mcp.Server{Version: currentVersion(), Session: *session, Spoke: settleParent}.Serve(cmd.Context())
	}
	return cmd
}

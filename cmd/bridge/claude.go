package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/access"
	"bridge/host/agent"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/hooks"
	"bridge/host/install"
	"bridge/host/keyboard"
	"bridge/host/mcp"
	"bridge/host/usage"
	"bridge/skills"
)

// claudeCommand makes a command that changes Claude Code's configuration folder.
func claudeCommand(name, short string, change func(configDir string) error) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: atTerminal(func(*cobra.Command, *config.Config, []string) error {
			dir, err := usage.ConfigDir(os.Getenv)
			if err != nil {
				return err
			}
			return change(dir)
		}),
	}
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
	cmd := &cobra.Command{Use: "skills", Short: "Teach your own Claude Code sessions to reach you through the bot"}
	cmd.AddCommand(
		claudeCommand("install", "Install or update the two skills", apply(install.Skills)),
		claudeCommand("uninstall", "Remove them, unless you have edited them", apply(install.RemoveSkills)),
	)
	return cmd
}

func hooksCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "hooks", Short: "Relay Claude Code's permission prompts, and catch turns that forget to reply"}
	cmd.AddCommand(
		claudeCommand("install", "Add the hooks to Claude Code's settings", installHooks),
		claudeCommand("uninstall", "Remove them", func(dir string) error {
			changed, err := install.RemoveHooks(dir)
			return tellHooks(dir, err, map[bool]string{true: "hooks removed", false: "the hooks were not installed"}[changed])
		}),
		hookRunCommand(),
	)
	return cmd
}

func installHooks(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{"hooks", "run"}
	changed, err := install.Hooks(dir,
		install.Hook{Event: install.Stop, Path: self, Args: args, Timeout: 30 * time.Second},
		install.Hook{Event: install.StopFailure, Path: self, Args: args, Timeout: 30 * time.Second},
		// The setting ask_timeout ends the wait long before this.
		install.Hook{Event: install.PermissionRequest, Path: self, Args: args, Timeout: 24 * time.Hour},
	)
	return tellHooks(dir, err, map[bool]string{true: "hooks installed", false: "the hooks are already installed"}[changed])
}

func tellHooks(dir string, err error, outcome string) error {
	if err == nil {
		fmt.Printf("%s: %s\n", install.SettingsPath(dir), outcome)
	}
	return err
}

func hookRunCommand() *cobra.Command {
	return &cobra.Command{
		Use: "run", Short: "Act on the hook event on standard input", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Claude Code takes exit code 2 for an order to block, and shows any other failure. Neither is wanted.
			if err := runHook(cmd); err != nil && !errors.Is(err, control.ErrNotRunning) && !errors.Is(err, context.Canceled) {
				report(err)
			}
			return nil
		},
	}
}

func runHook(cmd *cobra.Command) error {
	in, err := hooks.Read(os.Stdin)
	if err != nil {
		return err
	}
	paths, err := config.Locate()
	if err != nil {
		return err
	}
	debts := hooks.Debts{StateDir: paths.State}
	debt, owed := debts.Owed(in.Agent)
	prompts, stops := in.Event == install.PermissionRequest, in.Event == install.Stop || in.Event == install.StopFailure
	switch {
	case !prompts && (!stops || !owed), access.AtTerminal(&config.Config{Paths: paths}) != nil:
		return nil
	case prompts:
		ctx, cancel := in.UntilAnswered(cmd.Context())
		defer cancel()
		var decision *agent.Decision
		if err := control.Call(ctx, paths.State, "hook.prompt", in.Prompt(), &decision); err != nil || decision == nil {
			return err
		}
		return printJSON(in.Output(*decision))
	}
	fallback := &keyboard.Fallback{Session: debt.Session, Failed: in.Event == install.StopFailure}
	_, err = keyboard.Send(cmd.Context(), keyboard.Answer{Reply: keyboard.Reply{Text: in.LastText, Fallback: fallback}, Place: debt.Place})
	if err == nil {
		debts.Settle(in.Agent)
	}
	return err
}

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve reply, notify and ask as MCP tools",
		Long:  "Serve reply, notify and ask as MCP tools on standard input and output:\n  claude mcp add --scope user bridge -- bridge mcp",
		Args:  cobra.NoArgs,
	}
	session := cmd.Flags().String("session", "", "the `name` that tags its messages; by default the folder's")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return mcp.Server{Version: currentVersion(), Session: *session, Spoke: settleParent}.Serve(cmd.Context())
	}
	return cmd
}

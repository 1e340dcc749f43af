package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/agent"
	"bridge/host/agent/claude"
	"bridge/host/agent/claude/install"
	"bridge/host/agent/claude/transcripts"
	"bridge/host/chat"
	"bridge/host/chat/access"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/ops/service"
	"bridge/host/sessions"
	"bridge/host/sessions/mcp"
	"bridge/host/sys/backoff"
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

func hooksCommand() *cobra.Command {
	return parent("hooks", "Relay Claude Code's permission prompts and finished turns while you are away",
		claudeCommand("install", "Add the hooks to Claude Code's settings", installHooks),
		claudeCommand("uninstall", "Remove them", func(dir string) error {
			changed, err := install.RemoveHooks(dir)
			return confirm(err, install.SettingsPath(dir)+": "+map[bool]string{true: "hooks removed", false: "the hooks were not installed"}[changed])
		}),
		hookRunCommand(),
	)
}

func installHooks(dir string) error {
	self, err := service.Executable()
	if err != nil {
		return err
	}
	changed, err := install.Hooks(dir, install.Shipped(self)...)
	return confirm(err, install.SettingsPath(dir)+": "+map[bool]string{true: "hooks installed", false: "the hooks are already installed"}[changed])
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
	in, err := claude.ReadHookCall(os.Stdin)
	if err != nil {
		return err
	}
	paths, err := config.Locate()
	if err != nil {
		return err
	}
	ownRun, tray := access.AtTerminal(&config.Config{Paths: paths}) != nil, sessions.Tray{StateDir: paths.State}
	switch {
	case ownRun:
	case in.Event == install.Stop, in.Event == install.StopFailure:
		return endTurn(cmd.Context(), tray, in)
	case in.Event == install.UserPromptSubmit && in.Typed():
		if notes := tray.TakeNotes(in.Agent); len(notes) > 0 {
			return printJSON(in.Context(notes))
		}
	case in.Event == install.PermissionRequest:
		ctx, cancel := in.UntilAnswered(cmd.Context())
		defer cancel()
		decision, err := relayPrompt(ctx, paths, sessions.Prompt{
			Prompted: sessions.Prompted{ID: rand.Text(), Dir: in.Dir}, Request: in.Request(), Terminal: in.Agent, Beside: in.Beside,
		})
		if err != nil || decision == nil {
			return err
		}
		return printJSON(in.Output(*decision))
	}
	return nil
}

// endTurn leaves the turn for the daemon, and waits for none. Only a reply that is owed starts one.
func endTurn(ctx context.Context, tray sessions.Tray, in claude.HookCall) (err error) {
	debts := sessions.Debts(tray)
	debt, owed := debts.Owed(in.Agent)
	if owed = owed && !in.Unread(debt.At); !owed && in.Headless {
		return nil
	}
	turn := sessions.LeftTurn{EndedTurn: in.Ended(), Terminal: in.Agent, Turn: in.Turn, Dir: in.Dir, At: time.Now()}
	if turn.PID, _ = strconv.Atoi(os.Getenv(claude.ProcessVar)); !owed {
		_ = tray.Leave(turn) // there is no tray until a daemon has run
		return nil
	}
	if turn.Owed = &debt; !control.Running(tray.StateDir) || tray.Leave(turn) != nil {
		_, err = sessions.SendReply(ctx, turn.Reply())
	}
	if err == nil {
		debts.Settle(in.Agent)
	}
	return err
}

// relayPrompt starts no daemon, but waits a minute for one that has gone to come back and take the question up again.
func relayPrompt(ctx context.Context, paths config.Paths, prompt sessions.Prompt) (decision *agent.Decision, err error) {
	for patience := time.Now(); ; {
		err = control.Call(ctx, paths.State, sessions.PromptMethod, prompt, &decision)
		if errors.Is(err, control.ErrLost) {
			patience = time.Now().Add(time.Minute)
		} else if !errors.Is(err, control.ErrNotRunning) || time.Now().After(patience) {
			return decision, err
		}
		if !backoff.Sleep(ctx, 200*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

// oweReply arms the Stop hook of the Claude Code session, if any, that has just been handed a message.
func oweReply(session string, at chat.Place) {
	if debts, agent, ok := callerDebts(); ok {
		debt := sessions.Debt{Place: at, Session: session, Process: os.Getenv(claude.ProcessVar)}
		_ = debts.Owe(agent, debt) // the message counts for more than its safety net
	}
}

// settleReply disarms that hook.
func settleReply() {
	if debts, agent, ok := callerDebts(); ok {
		debts.Settle(agent)
	}
}

// settleParent disarms it from an MCP server, which outlives /clear and so cannot trust the session id that it began with.
func settleParent() {
	if debts, agent, ok := callerDebts(); ok {
		debts.Settle(agent)
		debts.SettleProcess(os.Getppid())
	}
}

func callerDebts() (debts sessions.Debts, agent string, ok bool) {
	paths, err := config.Locate()
	agent = os.Getenv(claude.SessionVar)
	return sessions.Debts{StateDir: paths.State}, agent, err == nil && agent != ""
}

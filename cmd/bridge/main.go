// Command bridge runs and steers coding agents on this computer from Telegram.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/control"
)

func main() {
	// A signal that nohup or a shell has switched off stays off.
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored)
	ctx, stop := signal.NotifyContext(context.Background(), append(signals, syscall.SIGTERM)...)
	// After the first signal a second one kills, in case stopping hangs.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:]))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "bridge",
		Short:         "Run and steer coding agents on this computer from Telegram",
		Version:       currentVersion(),
		SilenceErrors: true, SilenceUsage: true,
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	cobra.EnableCommandSorting = false
	group("Run the bot", runCommand(), setupCommand(), consoleCommand(), serviceCommand(), accessCommand(), computerCommand(),
		backupCommand(), restoreCommand(), ignoringSession(brokerCommand()), ignoringSession(brokerStopCommand()))
	group("Check on it", ignoringSession(statusCommand()), doctorCommand(), logsCommand(), whyCommand(), buildsCommand(),
		usageCommand(), dashboardCommand(), ignoringSession(chatIDCommand()))
	group("Reach the owner", notifyCommand(), askCommand(), listenCommand(), ignoringSession(onHub(sessionsCommand())), testCommand(),
		onHub(remindCommand()), onHub(presenceCommand()))
	group("Take over at the keyboard", onHub(pauseCommand()), onHub(pollCommand()), replyCommand(), onHub(resumeCommand()), pausedCommand())
	group("Keep and read things", onHub(noteCommand()), mediaCommand(), sendFileCommand(), onHub(findCommand()),
		onHub(directivesCommand()), onHub(rememberCommand()))
	group("Extend", luaCommand(), skillsCommand(), hooksCommand(), mcpCommand())
	root.AddCommand(versionCommand(), buildWorkerCommand(), agentToolsCommand(), readLinkCommand())
	return root
}

// execute runs a command line and returns its exit code.
func execute(ctx context.Context, args []string) int {
	root, parsed := rootCommand(), false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		err = badUsage("%v\nSee `%s --help`.", err, cmd.CommandPath())
	}
	return report(err)
}

// report prints an error, unless it is only an exit code, and returns that code.
func report(err error) int {
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		fmt.Fprintln(os.Stderr, "bridge:", config.Redact(err.Error()))
	}
	if e, ok := errors.AsType[*control.Error](err); ok {
		return e.Exit
	} else if errors.Is(err, config.ErrInvalid) {
		return control.Usage
	}
	return control.Failed
}

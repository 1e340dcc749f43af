// Command bridge runs and steers coding agents on this computer from Telegram.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/control"
)

// version is set by the release build.
var version string

func main() {
	// A signal that nohup or a shell has switched off stays off.
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored)
	ctx, stop := signal.NotifyContext(context.Background(), append(signals, syscall.SIGTERM)...)
	// After the first signal a second one kills, in case stopping hangs.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx))
}

func execute(ctx context.Context) int {
	parsed := false
	root := &cobra.Command{
		Use:           "bridge",
		Short:         "Run and steer coding agents on this computer from Telegram",
		Version:       currentVersion(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { parsed = true },
	}
	root.AddCommand(slices.Concat(
		[]*cobra.Command{runCommand(), setupCommand(), consoleCommand(), ignoringSession(statusCommand()), accessCommand(), pollCommand()},
		scriptCommands(), sessionCommands(), unattendedCommands(), captureCommands(), scheduleCommands(),
		presenceCommands(), buildCommands(), usageCommands(), serviceCommands(),
	)...)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !parsed {
		err = control.Errorf(control.Usage, "%v\nSee `%s --help`.", err, cmd.CommandPath())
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

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}

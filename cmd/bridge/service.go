package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/daemon"
	"bridge/host/ops/doctor"
	"bridge/host/ops/logs"
	"bridge/host/ops/service"
	"bridge/host/store"
	"bridge/host/sys/backoff"
)

func serviceCommand() *cobra.Command {
	return parent("service", "Have the system start the bot at logon and bring it back after a crash",
		serviceInstallCommand(), serviceStatusCommand(),
		serviceVerb("start", "Start the service, in place of any other daemon", func(ctx context.Context, s managed) error {
			if err := s.Start(ctx); err != nil {
				return err
			}
			return s.awaitStart(ctx)
		}),
		serviceVerb("stop", "Stop the service until the next start or logon", func(ctx context.Context, s managed) error {
			return confirm(s.Stop(ctx), "Stopped. Builds go on, and Telegram keeps new messages for 24 hours.")
		}),
		serviceVerb("uninstall", "Stop and remove the service", func(ctx context.Context, s managed) error {
			return confirm(s.Uninstall(ctx), "The service is not installed any more. Your data stays in "+s.paths.Home+".")
		}),
	)
}

// managed is the service of this home, with the command that acts on it.
type managed struct {
	*service.Service
	paths config.Paths
	cmd   *cobra.Command
}

func serviceVerb(name, short string, run func(context.Context, managed) error) *cobra.Command {
	return withAction(command(name, short), withService(run))
}

func withService(run func(context.Context, managed) error) action {
	return located(func(cmd *cobra.Command, paths config.Paths, _ []string) error {
		options := service.Options{Home: paths.Home}
		if cfg, err := config.Load(); err == nil { // a service can be stopped whatever the state of .env
			options = doctor.ServiceOptions(cmd.Context(), cfg)
		}
		options.StopDaemon = func(ctx context.Context) error { return daemon.Shutdown(ctx, paths.State) }
		s, err := service.New(options)
		if err != nil {
			return err
		}
		return run(cmd.Context(), managed{s, paths, cmd})
	})
}

func serviceInstallCommand() *cobra.Command {
	var printOnly bool
	cmd := serviceVerb("install", "Install or update the service, and start it", func(ctx context.Context, s managed) error {
		if !printOnly {
			return installService(ctx, s)
		}
		definition, err := s.Definition()
		fmt.Print(definition)
		return err
	})
	cmd.Flags().BoolVar(&printOnly, "print", false, "show the unit, property list or task, and change nothing")
	return cmd
}

func installService(ctx context.Context, s managed) error {
	cfg, err := config.Load()
	if err != nil {
		return err
	}
	if err := cfg.Create(); err != nil {
		return err
	}
	before := s.Status(ctx).Variables
	if err := s.Install(ctx); err != nil {
		return err
	}
	now := s.Status(ctx).Variables
	dropped := slices.DeleteFunc(before, func(name string) bool { return slices.Contains(now, name) })
	fmt.Print("Installed. It starts at every logon.\n", optional("It keeps these from this shell, in a private file: %s\n", strings.Join(now, ", ")),
		optional("It no longer has these, since this shell lacks them: %s\n", strings.Join(dropped, ", ")))
	fmt.Print(lines(doctor.LeftBehind(cfg), func(f doctor.Finding) string {
		return describeProblem(service.Problem{Detail: f.Detail, Advice: f.Advice})
	}))
	return s.awaitStart(ctx)
}

// awaitStart reports how a start went, if that is known within a few seconds.
func (s managed) awaitStart(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	up := false
	for !up && !s.Ended() && backoff.Sleep(waiting, 50*time.Millisecond) {
		up = control.Running(s.paths.State)
	}
	status := s.Status(ctx)
	fmt.Print(lines(status.Problems, describeProblem))
	switch {
	case s.Ended():
		return errors.New("the service did not stay up")
	case up && status.Running:
		fmt.Printf("The service is running as process %d.\n", status.PID)
	default:
		fmt.Println("The service is still starting. `bridge service status` tells when it is up.")
	}
	return nil
}

func describeProblem(p service.Problem) string { return "problem: " + p.Detail + "\n  → " + p.Advice }

func serviceStatusCommand() *cobra.Command {
	cmd := serviceVerb("status", "Say whether the service is installed and running; exit 1 if not", func(ctx context.Context, s managed) error {
		status := s.Status(ctx)
		return cmp.Or(show(s.cmd, status, describeService(status)), failUnless(status.Running))
	})
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func describeService(s service.Status) string {
	running := "no"
	switch {
	case !s.Installed:
		return "installed: no (run `bridge service install`)\n"
	case s.Running:
		running = fmt.Sprintf("yes, as process %d", s.PID)
	case s.Stopped:
		running = "no, stopped until `bridge service start` or the next logon"
	}
	return fmt.Sprintf("installed: yes, with %s\ndefinition: %s\nprogram: %s\nrunning: %s\n", s.Manager, s.File, s.Executable, running) +
		optional("variables: %s\n", strings.Join(s.Variables, ", ")) +
		lines(s.Problems, describeProblem)
}

// runService is the process that the service manager starts. It returns the exit code.
func runService(ctx context.Context) int {
	return service.Run(func() (int, string) {
		err := serveUnattended(ctx)
		if err == nil {
			return 0, ""
		}
		// Nobody reads a service's error output.
		if paths, locateErr := config.Locate(); locateErr == nil {
			log := logs.Open(paths.Logs, config.Redact, nil)
			log.Main.Error("the service ends", "error", err)
			_ = log.Close()
		}
		exit := report(err)
		if _, refused := errors.AsType[*store.Unusable](err); refused {
			exit = control.Usage // a restart would meet the same database
		}
		return exit, config.Redact(err.Error())
	})
}

func serveUnattended(ctx context.Context) error {
	cfg, err := config.LoadOrLastGood()
	if err != nil {
		return err
	}
	if !cfg.Complete() {
		return badUsage("not set up: %s names no bot or no owner, so run `bridge setup`", cfg.Env)
	}
	// At logon a command may have started a daemon first.
	if err := daemon.Shutdown(ctx, cfg.State); err != nil {
		return err
	}
	return serve(ctx, cfg, false, nil)
}

package main

import (
	"context"
	"errors"
	"fmt"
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

// managed is the service of this home.
type managed struct {
	*service.Service
	paths config.Paths
}

func serviceVerb(name, short string, run func(context.Context, managed) error) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: located(func(cmd *cobra.Command, paths config.Paths, _ []string) error {
		s, err := service.New(service.Options{
			Home: paths.Home, StopDaemon: func(ctx context.Context) error { return daemon.Shutdown(ctx, paths.State) },
		})
		if err != nil {
			return err
		}
		return run(cmd.Context(), managed{s, paths})
	})}
}

func serviceInstallCommand() *cobra.Command {
	var printOnly bool
	cmd := serviceVerb("install", "Install or update the service, and start it", func(ctx context.Context, s managed) error {
		if printOnly {
			definition, err := s.Definition()
			fmt.Print(definition)
			return err
		}
		cfg, err := config.Load()
		if err != nil {
			return err
		}
		if err := cfg.Create(); err != nil {
			return err
		}
		if err := s.Install(ctx); err != nil {
			return err
		}
		fmt.Println("Installed. It starts at every logon.")
		for _, finding := range doctor.LeftBehind(cfg) {
			printProblem(finding.Detail, finding.Advice)
		}
		return s.awaitStart(ctx)
	})
	cmd.Flags().BoolVar(&printOnly, "print", false, "show the unit, property list or task, and change nothing")
	return cmd
}

// awaitStart reports how a start went, if that is known within a few seconds.
func (s managed) awaitStart(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	up := false
	for !up && !s.Ended() && backoff.Sleep(waiting, 50*time.Millisecond) {
		_, err := control.Find(s.paths.State)
		up = err == nil
	}
	status := s.Status(ctx)
	for _, problem := range status.Problems {
		printProblem(problem.Detail, problem.Advice)
	}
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

func printProblem(detail, advice string) { fmt.Printf("problem: %s\n  → %s\n", detail, advice) }

func serviceStatusCommand() *cobra.Command {
	var asJSON *bool
	cmd := serviceVerb("status", "Say whether the service is installed and running; exit 1 if not", func(ctx context.Context, s managed) error {
		status := s.Status(ctx)
		if !*asJSON {
			printServiceStatus(status)
		} else if err := printJSON(status); err != nil {
			return err
		}
		if !status.Running {
			return exitWith(control.Failed)
		}
		return nil
	})
	asJSON = jsonFlag(cmd)
	return cmd
}

func printServiceStatus(status service.Status) {
	if !status.Installed {
		fmt.Println("installed: no (run `bridge service install`)")
		return
	}
	fmt.Printf("installed: yes, with %s\ndefinition: %s\nprogram: %s\n", status.Manager, status.File, status.Executable)
	switch {
	case status.Running:
		fmt.Printf("running: yes, as process %d\n", status.PID)
	case status.Stopped:
		fmt.Println("running: no, stopped until `bridge service start` or the next logon")
	default:
		fmt.Println("running: no")
	}
	for _, problem := range status.Problems {
		printProblem(problem.Detail, problem.Advice)
	}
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
			log := logs.Open(paths.Logs, config.Redact)
			log.Main.Error("the service ends", "error", err)
			_ = log.Close()
		}
		exit := report(err)
		if _, refused := errors.AsType[*store.Refusal](err); refused {
			exit = control.Usage // a restart would meet the same database
		}
		return exit, config.Redact(err.Error())
	})
}

func serveUnattended(ctx context.Context) error {
	cfg, err := config.Load()
	if err != nil {
		return err
	}
	if !cfg.Complete() {
		return control.Errorf(control.Usage, "not set up: %s names no bot or no owner, so run `bridge setup`", cfg.Env)
	}
	// At logon a command may have started a daemon first.
	if err := daemon.Shutdown(ctx, cfg.State); err != nil {
		return err
	}
	return serve(ctx, cfg, false, nil)
}

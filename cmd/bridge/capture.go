package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"bridge/host/agent/runs"
	"bridge/host/config"
	"bridge/host/content/capture"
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

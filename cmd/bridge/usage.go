package main

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bridge/host/agent/engines"
	"bridge/host/agent/quota"
	"bridge/host/config"
	"bridge/host/store"
	"bridge/host/sys/duration"
)

func usageCommand() *cobra.Command {
	cmd := jsonCommand("usage", "Count the tokens that Claude Code has used on this computer")
	cmd.Long = "Count the tokens that Claude Code has used on this computer, from its transcripts in CLAUDE_CONFIG_DIR\n" +
		"or else ~/.claude and ~/.config/claude. It needs no setup and no daemon."
	sinceText := cmd.Flags().String("since", "all", "how far back to count: a duration such as 7d, a date such as 2026-01-31, or all")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		since, err := parseSince(*sinceText)
		if err != nil {
			return err
		}
		meter, err := newMeter()
		if err != nil {
			return err
		}
		db, dbErr := store.OpenReadOnly(meter.State)
		if dbErr == nil {
			meter.DB = db
			defer func() { _ = db.Close() }()
		}
		report, err := meter.Report(cmd.Context(), since, nil)
		if err != nil {
			return err
		}
		if dbErr != nil && !errors.Is(dbErr, fs.ErrNotExist) {
			report.Problems = append(report.Problems, "the bridge's own share is missing: "+dbErr.Error())
		}
		return show(cmd, report, report.Text())
	}
	cmd.AddCommand(calibrateCommand())
	return cmd
}

// newMeter reads no settings, so that a broken .env cannot stop a count.
func newMeter() (*quota.Meter, error) {
	paths, err := config.Locate()
	return &quota.Meter{Engine: engines.New(nil, os.Environ(), paths.State), State: paths.State, Now: time.Now}, err
}

func parseSince(text string) (time.Time, error) {
	if text == "all" {
		return time.Time{}, nil
	} else if date, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return date, nil
	} else if date, err := time.ParseInLocation("20060102", text, time.Local); err == nil && strings.HasPrefix(text, "20") {
		return date, nil // ccusage takes dates so, and nobody means that many seconds
	} else if back, err := duration.Parse(text, time.Second); err == nil {
		return time.Now().Add(-back), nil
	}
	return time.Time{}, badUsage("--since takes seconds, a duration such as 7d or 12h, a date such as 2026-01-31, or all, not %.40q", text)
}

func calibrateCommand() *cobra.Command {
	cmd := jsonCommand("calibrate PERCENT|off", "Say how much of the weekly quota is spent now, so that percentages can be shown")
	cmd.Long = "Say how much of the weekly quota is spent now, as /usage in Claude Code shows it. The reading is set against\n" +
		"all use on this computer in that week, and serves while the agent reports none of its own. `off` forgets it."
	cmd.Args = cobra.ExactArgs(1)
	resets := cmd.Flags().String("resets-in", "", "the time until the quota resets, such as 2d4h; without it the last 7 days stand for its week")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		meter, err := newMeter()
		if err != nil {
			return err
		} else if args[0] == "off" {
			if err := meter.ForgetCalibration(); err != nil {
				return err
			}
			return show(cmd, nil, "The calibration is forgotten.\n")
		}
		percent, err := strconv.ParseFloat(strings.TrimSuffix(args[0], "%"), 64)
		if err != nil {
			return badUsage("PERCENT must be a number such as 42, not %.40q", args[0])
		}
		var resetsIn time.Duration
		if *resets != "" {
			if resetsIn, err = duration.Parse(*resets, time.Second); err != nil {
				return badUsage("--resets-in %v", err)
			}
		}
		basis, err := meter.Calibrate(cmd.Context(), percent, resetsIn)
		if errors.Is(err, quota.ErrBadReading) {
			return badUsage("%v", err)
		} else if err != nil {
			return err
		}
		return show(cmd, basis, basis.Describe()+"\n")
	}
	return cmd
}

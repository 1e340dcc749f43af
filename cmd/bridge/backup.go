package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bridge/host/agent"
	"bridge/host/agent/engines"
	"bridge/host/chat/access"
	"bridge/host/config"
	"bridge/host/ops/backup"
	"bridge/host/sys/files"
)

func backupCommand() *cobra.Command {
	cmd := command("backup FILE", "Save the settings, scripts, messages and conversations in one private zip file")
	cmd.Long, cmd.Args = cmd.Short+". The bot may be running.\n"+backup.Warning, cobra.ExactArgs(1)
	return withAction(cmd, func(cmd *cobra.Command, args []string) error {
		cfg, err := config.LoadOrLastGood() // the bot goes on after a mistake in .env, and so must its nightly backups
		if err != nil {
			return err
		} else if err := access.AtTerminal(cfg); err != nil {
			return err
		}
		file, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		report, err := backup.Write(cmd.Context(), cfg.Paths, engines.New(cfg.Programs(), cfg.ProbeEnv(), cfg.State), file)
		if err != nil {
			return err
		}
		fmt.Printf("Saved %d files in %s.\n%s\n", report.Files, file, backup.Warning)
		for _, path := range []string{cfg.NotesDir, cfg.Directives} {
			if !files.Within(cfg.Home, path) {
				report.Skipped = append(report.Skipped, path+", which is outside the bridge's home")
			}
		}
		if unsaved := cfg.Unsaved(); len(unsaved) > 0 {
			report.Skipped = append(report.Skipped, "what is set in this shell and not in .env: "+strings.Join(unsaved, ", "))
		}
		fmt.Print(lines(report.Skipped, func(what string) string { return "Not in it: " + what }))
		if slices.ContainsFunc(append(cfg.ProjectRoots, cfg.NotesDir), func(dir string) bool { return files.Within(files.RealPath(dir), files.RealPath(file)) }) {
			fmt.Println("Agents can read that folder, so move the file out of it.")
		}
		return nil
	})
}

func restoreCommand() *cobra.Command {
	cmd := command("restore FILE", "Make the bridge's home from a backup, on any computer and under any path")
	cmd.Long, cmd.Args = cmd.Short+". It never overwrites a home.", cobra.ExactArgs(1)
	return withAction(cmd, located(func(cmd *cobra.Command, paths config.Paths, args []string) error {
		if err := access.AtTerminal(&config.Config{Paths: paths}); err != nil {
			return err
		}
		report, err := backup.Restore(cmd.Context(), paths, func(state string) agent.Engines { return engines.New(nil, os.Environ(), state) }, args[0])
		if err != nil {
			return err
		}
		fmt.Printf("Restored %d files. The bridge's home is %s.\n", report.Files, paths.Home)
		fmt.Print(lines(report.Skipped, func(what string) string { return "Left out: " + what }))
		fmt.Println("Stop the bridge that the backup came from, since a bot can have only one. Then run `bridge doctor`, and `bridge service install`.")
		return nil
	}))
}

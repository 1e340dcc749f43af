package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the release build.
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}

func versionCommand() *cobra.Command {
	return withAction(jsonCommand("version", "Print the version"), func(cmd *cobra.Command, _ []string) error {
		facts := map[string]string{"version": currentVersion(), "go": runtime.Version(), "os": runtime.GOOS, "arch": runtime.GOARCH}
		return show(cmd, facts, fmt.Sprintf("bridge %s (%s, %s/%s)\n", facts["version"], facts["go"], facts["os"], facts["arch"]))
	})
}

package main

import "github.com/spf13/cobra"

func usageCommands() []*cobra.Command { return nil }

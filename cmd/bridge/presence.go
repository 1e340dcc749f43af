package main

import "github.com/spf13/cobra"

func presenceCommands() []*cobra.Command { return nil }

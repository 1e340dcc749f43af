package main

import "github.com/spf13/cobra"

func scriptCommands() []*cobra.Command { return nil }

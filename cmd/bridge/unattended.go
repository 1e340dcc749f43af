package main

import "github.com/spf13/cobra"

func unattendedCommands() []*cobra.Command { return nil }

package main

import "github.com/spf13/cobra"

func sessionCommands() []*cobra.Command { return []*cobra.Command{brokerCommand()} }

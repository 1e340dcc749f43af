package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"bridge/host/agent"
	"bridge/host/config"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
	"bridge/host/sys/sandbox"
)

// Sandbox offers to install the programs that the sandbox lacks, where it knows how.
func Sandbox(ctx context.Context, cfg *config.Config) error {
	_, none := agent.FindSandbox(cfg)
	args := installer()
	if fault.Code(none) != "missing" || args == nil {
		return nil
	}
	fmt.Println("\nWith a sandbox, an agent's commands need no button. It takes bubblewrap and socat.")
	if yes, err := Confirm(ctx, "Run `"+strings.Join(args, " ")+"`?", true); !yes {
		return err
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		fmt.Printf("That did not work (%v), so commands will ask.\n", err)
	} else if err := sandbox.Reprobe(cfg.ProbeEnv()); err != nil {
		fmt.Printf("Commands will still ask, because %v.\n", err)
	} else {
		fmt.Println("The sandbox works.")
	}
	return nil
}

// installer returns the command that installs those programs on this system, or nil.
func installer() []string {
	for _, manager := range []string{"apt-get install", "dnf install", "pacman -S --needed", "zypper install", "apk add"} {
		args := strings.Fields(manager + " bubblewrap socat")
		if _, err := proc.LookPath(args[0], nil); err != nil {
			continue
		} else if os.Geteuid() != 0 {
			return append([]string{"sudo"}, args...)
		}
		return args
	}
	return nil
}

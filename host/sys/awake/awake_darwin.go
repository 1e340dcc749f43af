package awake

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"bridge/host/sys/proc"
)

// hold runs caffeinate, which also ends when this process does.
func hold(ctx context.Context) error {
	result, err := proc.Run(ctx, proc.Spec{Args: []string{"/usr/bin/caffeinate", "-i", "-w", strconv.Itoa(os.Getpid())}})
	if err != nil {
		return err
	}
	return fmt.Errorf("caffeinate exited with %d: %s", result.Code, result.Stderr)
}

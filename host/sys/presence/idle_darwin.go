package presence

import (
	"context"
	"time"

	"bridge/host/sys/proc"
)

func systemIdle(ctx context.Context) (time.Duration, bool) {
	result, err := proc.Run(ctx, proc.Spec{Args: []string{"/usr/sbin/ioreg", "-c", "IOHIDSystem", "-d", "4"}})
	if err != nil {
		return 0, false
	}
	return ioregIdle(result.Stdout)
}

package awake

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sys/windows"
)

const continuous, systemRequired = 0x80000000, 0x1

// hold keeps a thread to itself, since the request belongs to the thread that makes it.
func hold(ctx context.Context) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	set := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState")
	if before, _, err := set.Call(continuous | systemRequired); before == 0 {
		return fmt.Errorf("SetThreadExecutionState: %w", err)
	}
	<-ctx.Done()
	_, _, _ = set.Call(continuous) // it has just worked
	return nil
}

package presence

import (
	"context"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

func systemIdle(context.Context) (time.Duration, bool) {
	// Session 0 belongs to services and never sees the user's input.
	var session uint32
	if windows.ProcessIdToSessionId(windows.GetCurrentProcessId(), &session) != nil || session == 0 {
		return 0, false
	}
	input := struct{ size, tick uint32 }{size: 8}
	ok, _, _ := windows.NewLazySystemDLL("user32.dll").NewProc("GetLastInputInfo").Call(uintptr(unsafe.Pointer(&input)))
	if ok == 0 || input.tick == 0 {
		return 0, false
	}
	return ticksIdle(uint32(windows.DurationSinceBoot().Milliseconds()), input.tick), true
}

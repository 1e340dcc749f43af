package presence

import (
	"testing"

	"golang.org/x/sys/windows"
)

func TestIdleTimeIsWithinUptime(t *testing.T) {
	if idle, _ := desktopIdle(t.Context()); idle < 0 || idle > windows.DurationSinceBoot() {
		t.Errorf("got %s", idle)
	}
}

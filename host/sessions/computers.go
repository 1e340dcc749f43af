package sessions

import (
	"path/filepath"
	"strconv"

	"bridge/host/config"
)

// The hub cannot see the process of a command on another computer. So its wait is kept for as long as that computer is
// offline, and is then given the usual time to come back.

func (h *Hub) isOffline(computer string) bool {
	return computer != "" && h.Runs.Computers.Offline(computer)
}

// Back gives the commands on a computer that has connected time to take their waits up again.
func (h *Hub) Back(computer string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.waits {
		if w.session.Computer == computer && !w.left.IsZero() {
			h.detach(w)
		}
	}
}

// Attachments is the folder with the files of a message to a session.
func Attachments(paths config.Paths, event int64) string {
	return filepath.Join(paths.Media, "sessions", strconv.FormatInt(event, 10))
}

// isGone reports whether a wait's command is known to have ended.
func (w *wait) isGone() bool { return w.session.Computer == "" && !w.Process.Alive() }

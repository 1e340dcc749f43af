package sessions

import (
	"path/filepath"
	"strconv"
	"time"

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

// owed reports whether there is something for a wait's command to fetch.
func (w *wait) owed() bool {
	return w.outcome() != nil || w.Question == nil && (w.message != 0 || w.session.kept > 0)
}

// expireOffline ends a wait at its deadline, unless it was answered in time. The caller holds the lock.
func (h *Hub) expireOffline(w *wait) {
	if left := time.Until(w.Deadline); left <= 0 && w.outcome() == nil && w.message == 0 {
		h.abandon(w, Expired)
	} else if left > 0 && w.expiry == nil {
		w.expiry = time.AfterFunc(left, h.detached.Send)
	} else if left > 0 {
		w.expiry.Reset(left) // the clock may have been set back
	}
}

// hasExpired keeps a question that has run out while its computer was offline from being asked again.
func (h *Hub) hasExpired(r WaitRequest) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return r.Caller.Computer != "" && r.Question != nil && h.waits[r.ID] == nil && time.Until(r.Deadline) <= 0
}

// Owes reports whether an answer or a message waits for a command on a computer.
func (h *Hub) Owes(computer string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.waits {
		if w.session.Computer == computer && w.owed() {
			return true
		}
	}
	return false
}

// Removed ends the waits of a computer that the hub has no more.
func (h *Hub) Removed(computer string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.waits {
		if w.session.Computer == computer {
			h.abandon(w, Withdrawn)
		}
	}
}

// Attachments is the folder with the files of a message to a session.
func Attachments(paths config.Paths, event int64) string {
	return filepath.Join(paths.Media, "sessions", strconv.FormatInt(event, 10))
}

// isGone reports whether a wait's command is known to have ended.
func (w *wait) isGone() bool { return w.session.Computer == "" && !w.Process.Alive() }

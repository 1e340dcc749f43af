package hooks

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"bridge/host/chat"
)

// SessionVar names the Claude Code session that a command runs in.
const SessionVar = "CLAUDE_CODE_SESSION_ID"

// Debt says that an agent has taken a message and not yet replied.
type Debt struct {
	chat.Place
	Session string    `json:"session,omitempty"` // the name under which it listened, unless it polled
	Since   time.Time `json:"since"`
}

// Debts are kept as one file for each Claude Code session, so that the Stop hook of a session that owes nothing
// needs neither the daemon nor the settings.
type Debts struct{ StateDir string }

func (d Debts) dir() string { return filepath.Join(d.StateDir, "owed") }

func (d Debts) path(agent string) string {
	return filepath.Join(d.dir(), fmt.Sprintf("%.16x", sha256.Sum256([]byte(agent))))
}

// Owe records the debt of a Claude Code session, in place of any earlier one.
func (d Debts) Owe(agent string, debt Debt) error {
	data, err := json.Marshal(debt)
	if err = errors.Join(err, os.MkdirAll(d.dir(), 0o700)); err != nil {
		return err
	}
	return os.WriteFile(d.path(agent), data, 0o600)
}

// Owed returns a session's debt, if it has one.
func (d Debts) Owed(agent string) (debt Debt, owed bool) {
	data, err := os.ReadFile(d.path(agent))
	return debt, err == nil && json.Unmarshal(data, &debt) == nil
}

// Settle forgets a session's debt, if it has one.
func (d Debts) Settle(agent string) { _ = os.Remove(d.path(agent)) }

// Prune forgets the debts from before a time, which sessions without the Stop hook leave behind.
func (d Debts) Prune(before time.Time) error {
	entries, err := os.ReadDir(d.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, gone := entry.Info(); gone == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.Remove(filepath.Join(d.dir(), entry.Name())))
		}
	}
	return err
}

package sessions

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"bridge/host/chat"
	"bridge/host/store"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/files"
)

// Debt says that an agent has taken a message and not yet replied.
type Debt struct {
	chat.Place
	Session string    `json:"session,omitempty"` // the name under which it listened, unless it polled
	Process string    `json:"process,omitempty"` // the id of Claude Code's process
	At      time.Time `json:"at,omitzero"`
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
	debt.At = time.Now()
	return files.Write(d.path(agent), store.Encode(debt))
}

// Owed returns a session's debt, if it has one.
func (d Debts) Owed(agent string) (debt Debt, owed bool) { return readDebt(d.path(agent)) }

func readDebt(path string) (debt Debt, ok bool) {
	ok = atomicfile.ReadJSON(path, &debt) == nil
	return debt, ok
}

// Settle forgets a session's debt, if it has one.
func (d Debts) Settle(agent string) { _ = os.Remove(d.path(agent)) }

// SettleProcess forgets the debts of every session of one Claude Code process.
func (d Debts) SettleProcess(pid int) {
	_ = d.forget(func(path string) bool { // at worst the owner gets a turn's last words as well
		debt, _ := readDebt(path)
		return debt.Process == strconv.Itoa(pid)
	})
}

// Prune forgets the debts from before a time, which sessions without the Stop hook leave behind.
func (d Debts) Prune(before time.Time) error {
	return d.forget(func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.ModTime().Before(before)
	})
}

func (d Debts) forget(match func(path string) bool) error {
	entries, err := os.ReadDir(d.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if path := filepath.Join(d.dir(), entry.Name()); match(path) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

package sessions

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bridge/host/agent"
	"bridge/host/store"
	"bridge/host/sys/atomicfile"
)

// Tray is the folder in which a terminal's hooks and the daemon leave files for each other, so that no terminal ever
// waits for the daemon. Hooks leave turns that have ended, and the daemon leaves notes for a terminal's next prompt.
type Tray struct{ StateDir string }

// LeftTurn is a turn in the tray.
type LeftTurn struct {
	agent.EndedTurn
	Terminal string    `json:"terminal"` // its session's id
	Turn     string    `json:"turn"`
	Dir      string    `json:"dir"`
	PID      int       `json:"pid"`
	At       time.Time `json:"at"`
	Owed     *Debt     `json:"owed,omitempty"`
}

// Reply is what stands in for the reply that the turn owed.
func (t LeftTurn) Reply() ReplyRequest {
	fallback := &Fallback{Session: t.Owed.Session, Failed: t.Failed}
	return ReplyRequest{Replied: Replied{Text: t.Text, Fallback: fallback}, Place: t.Owed.Place, ID: digest(t.Terminal, t.At.UnixNano())}
}

func digest(parts ...any) string { return fmt.Sprintf("%.16x", sha256.Sum256(store.Encode(parts))) }

func (t Tray) dir() string   { return filepath.Join(t.StateDir, "terminals") }
func (t Tray) turns() string { return filepath.Join(t.dir(), "turns") }

func (t Tray) notes(terminal string) string { return filepath.Join(t.dir(), digest(terminal)) }

// Leave puts a turn in the tray. Unless it owes a reply it takes the place of the terminal's last, so that little
// piles up while no daemon runs. It does not wait for the disk.
func (t Tray) Leave(turn LeftTurn) error {
	name, draft := digest(turn.Terminal), filepath.Join(t.dir(), rand.Text())
	if turn.Owed != nil {
		name = turn.Reply().ID
	}
	if err := os.WriteFile(draft, store.Encode(turn), 0o600); err != nil {
		return err
	}
	return atomicfile.Rename(draft, filepath.Join(t.turns(), name))
}

// takeTurns gives each turn to handle, and removes it unless that fails.
func (t Tray) takeTurns(handle func(LeftTurn) error) {
	const taken = ".taken" // out of the way of the terminal's next turn
	for _, path := range oldestFirst(t.turns()) {
		if filepath.Ext(path) != taken {
			from := path
			if path += "." + rand.Text() + taken; atomicfile.Rename(from, path) != nil {
				continue
			}
		}
		var turn LeftTurn
		if atomicfile.ReadJSON(path, &turn) != nil || handle(turn) == nil {
			_ = atomicfile.Remove(path) // one that stays is recognised by its key
		}
	}
}

// Note leaves text for a terminal's next prompt. The same text for the same event is left once.
func (t Tray) Note(terminal string, event int64, text string) error {
	return atomicfile.WriteJSON(filepath.Join(t.notes(terminal), digest(event, text)), text)
}

// TakeNotes returns what was left for a terminal, oldest first, and forgets it.
func (t Tray) TakeNotes(terminal string) (notes []string) {
	for _, path := range oldestFirst(t.notes(terminal)) {
		var text string
		if atomicfile.ReadJSON(path, &text) == nil && atomicfile.Remove(path) == nil {
			notes = append(notes, text)
		}
	}
	return notes
}

// Prune forgets the notes for terminals that have neither got nor taken one since a time.
func (t Tray) Prune(before time.Time) (err error) {
	for _, path := range oldestFirst(t.dir()) {
		if path != t.turns() && modified(os.Stat(path)).Before(before) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

func oldestFirst(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // mostly there is none
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return modified(a.Info()).Compare(modified(b.Info())) })
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

func modified(info fs.FileInfo, err error) time.Time {
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

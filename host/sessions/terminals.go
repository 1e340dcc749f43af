package sessions

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"bridge/host/agent"
	"bridge/host/chat/inbox"
)

// TurnEvent is posted when a turn ends in a terminal while the owner is away.
const TurnEvent = "terminal_turn"

const (
	// terminalCheck is how often a terminal is looked at, while a prompt waits on it.
	terminalCheck = time.Second
	// turnLifetime is how long a turn may wait for a daemon. Presence cannot tell who saw an older one.
	turnLifetime = 3 * time.Minute
)

// Turned is the data of TurnEvent.
type Turned struct {
	agent.EndedTurn
	Terminal agent.Terminal `json:"terminal" doc:"Where it ended. Its state may still be busy."`
}

// Terminals lists the sessions that people have open, oldest first, each under a name of its own.
func (h *Hub) Terminals() []agent.Terminal {
	all, sharing := []agent.Terminal{}, map[string]int{}
	for _, t := range h.Runs.Terminals() {
		t.Name = cmp.Or(oneLine(t.Name), folderName(t.Dir))
		all, sharing[keyOf(t.Name)] = append(all, t), sharing[keyOf(t.Name)]+1
	}
	for i, t := range all {
		// Unlike a number, this suffix never passes to another terminal when one closes.
		long := t.Name + "-" + t.ID[max(0, len(t.ID)-4):]
		if all[i].Aliases = []string{keyOf(t.Name), keyOf(long), keyOf(folderName(t.Dir))}; sharing[keyOf(t.Name)] > 1 {
			all[i].Name = long
		}
	}
	slices.SortStableFunc(all, func(a, b agent.Terminal) int { return a.Started.Compare(b.Started) })
	return all
}

func folderName(dir string) string { return oneLine(filepath.Base(dir)) }

// terminal finds a live terminal. One that has closed has no state.
func (h *Hub) terminal(id string) agent.Terminal {
	for _, t := range h.Terminals() {
		if t.ID == id {
			return t
		}
	}
	return agent.Terminal{}
}

// WatchTray passes on the turns that hooks leave, and sleeps in between.
func (h *Hub) WatchTray(ctx context.Context) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Close() }()
	if err := cmp.Or(os.MkdirAll(h.Tray.turns(), 0o700), watcher.Add(h.Tray.turns())); err != nil {
		// Without the tray, a hook that owes a reply brings it itself.
		return cmp.Or(os.RemoveAll(h.Tray.dir()), err)
	}
	for {
		h.Tray.takeTurns(func(turn LeftTurn) error { return h.passOn(ctx, turn) })
		select {
		case <-watcher.Events:
		case <-watcher.Errors: // events were lost, and the folder is read whole anyway
		case <-ctx.Done():
			return nil
		}
	}
}

// passOn fails if the turn is to be tried again.
func (h *Hub) passOn(ctx context.Context, turn LeftTurn) error {
	if turn.Owed != nil {
		_, _ = h.Reply(ctx, turn.Reply()) // a refusal or a script's failure has its own notice
		return ctx.Err()
	}
	if time.Since(turn.At) > turnLifetime || h.hasReplied(turn) || !h.Away(ctx) {
		return ctx.Err()
	}
	closed := agent.Terminal{ID: turn.Terminal, Name: folderName(turn.Dir), Dir: turn.Dir, State: agent.Idle, Since: turn.At, Started: turn.At}
	data := Turned{EndedTurn: turn.EndedTurn, Terminal: h.terminal(turn.Terminal)}
	if data.Terminal.State == "" {
		data.Terminal = closed
	}
	_, err := h.Inbox.Deliver(ctx, inbox.Event{Name: TurnEvent, From: inbox.Owner, Key: TurnEvent + digest(turn.Terminal, turn.Turn, turn.Text), Data: data})
	return err
}

// hasReplied reports whether the turn's agent is one that listens, and has written to the chat during the turn.
func (h *Hub) hasReplied(turn LeftTurn) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sessions {
		if turn.PID != 0 && s.Agent.PID == turn.PID && turn.At.Sub(s.spoke).Seconds() < turn.Seconds {
			return true
		}
	}
	return false
}

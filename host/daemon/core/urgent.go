package core

import (
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/telegram"
)

// arrived does what must not wait in any queue, and must work whatever the scripts do.
func (c *Core) arrived(m *chat.Message, press *chat.Press, seq int64) (urgent bool) {
	if press != nil {
		c.Outbox.Heard(press.Chat)
		c.Outbox.Pressed(press)
		return false
	}
	c.Outbox.Heard(m.Chat)
	stop := inbox.Stop{Place: m.Place, Seq: seq, From: m.From.ID, Owner: m.Owner, WholeChat: m.Opened}
	switch {
	case m.Edited:
		return false
	case isPause(m):
		stop.Everywhere = true
		m.Stopped, _ = c.Pause(stop) // the scripts try again, and report a failure
	case m.Command == "stop" && !c.swipesOtherTarget(m):
		c.Inbox.Halt(stop)
		m.Stopped = c.Runs.Stop(stop)
	default:
		return false
	}
	return true
}

func isPause(m *chat.Message) bool {
	return m.Command == "pause" || m.Kind == "text" && strings.EqualFold(strings.TrimRight(strings.TrimSpace(m.Typed), ".!"), "pause")
}

// Pause is the emergency stop. It returns how many runs it interrupted.
func (c *Core) Pause(stop inbox.Stop) (int, error) {
	c.Inbox.Halt(stop)
	return c.Runs.Pause(stop)
}

// Commit stores what a poll brought, and pauses all work while a PAUSE could not be heard. Telegram shows only its
// oldest messages until those are stored, so on a full disk one that stands behind them stays unseen, just when an agent
// may be filling that disk. Only the poller may call it.
func (c *Core) Commit(me telegram.Identity, batch []gjson.Result) error {
	err := c.Inbox.Commit(me, batch)
	if deaf := err != nil && (c.deaf || len(batch) >= telegram.MaxBatch); deaf != c.deaf {
		if c.deaf = deaf; deaf {
			c.Log.Warn("messages cannot be stored and more are waiting, so work is paused until the disk takes them")
			c.Inbox.Halt(inbox.Stop{Seq: math.MaxInt64, Owner: true, Everywhere: true})
		}
		c.Runs.Hold(deaf)
	}
	return err
}

// swipesOtherTarget reports whether m replies to something that is stopped in a way of its own.
func (c *Core) swipesOtherTarget(m *chat.Message) bool {
	return c.Outbox.Relate(m) == nil && m.Swiped != nil && gjson.GetBytes(m.Swiped.Origin, "stops").Bool()
}

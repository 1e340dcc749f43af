package daemon

import (
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/inbox"
	"bridge/host/telegram"
)

// arrived does what must not wait in any queue, and must work whatever the scripts do.
func (d *Daemon) arrived(update telegram.Update, seq int64) (urgent bool) {
	d.Outbox.Heard(update.Chat)
	if press := update.Press; press != nil {
		// Until this is answered the button spins. If it fails, the press still counts.
		go func() {
			_, _ = telegram.Ask(d.ctx, d.telegram, "answerCallbackQuery", telegram.Params{"callback_query_id": press.Query})
		}()
		return false
	}
	m := update.Message
	stop := inbox.Stop{Place: m.Place, Seq: seq, From: m.From.ID, Owner: m.Owner}
	switch {
	case m.Edited:
		return false
	case isPause(m):
		stop.Everywhere = true
		m.Stopped, _ = d.pause(stop) // the scripts try again, and report a failure
	case m.Command == "stop" && !d.swipesOtherTarget(m):
		d.Inbox.Halt(stop)
		m.Stopped = d.Runs.Stop(stop)
	default:
		return false
	}
	return true
}

func isPause(m *chat.Message) bool {
	return m.Command == "pause" || m.Kind == "text" && strings.EqualFold(strings.TrimRight(strings.TrimSpace(m.Typed), ".!"), "pause")
}

func (d *Daemon) pause(stop inbox.Stop) (int, error) {
	d.Inbox.Halt(stop)
	interrupted, err := d.Runs.Pause(stop)
	if stop.Owner {
		interrupted += d.Builds.Pause()
	}
	return interrupted, err
}

// holdWhileDeaf pauses all work while a PAUSE could not be heard. Telegram shows only its oldest messages until those
// are stored, so on a full disk one that stands behind them stays unseen, just when an agent may be filling that disk.
func (d *Daemon) holdWhileDeaf(deaf bool) {
	switch {
	case deaf && !d.deaf:
		d.log.Warn("messages cannot be stored and more are waiting, so work is paused until the disk takes them")
		stop := inbox.Stop{Seq: math.MaxInt64, Owner: true, Everywhere: true}
		d.Inbox.Halt(stop)
		d.Runs.Hold(stop)
		d.Builds.Pause()
	case d.deaf && !deaf:
		d.Runs.Unhold()
	}
	d.deaf = deaf
}

// swipesOtherTarget reports whether m replies to something that is stopped in a way of its own.
func (d *Daemon) swipesOtherTarget(m *chat.Message) bool {
	return d.Outbox.Relate(m) == nil && m.Swiped != nil && gjson.GetBytes(m.Swiped.Origin, "stops").Bool()
}

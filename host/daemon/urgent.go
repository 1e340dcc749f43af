package daemon

import (
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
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
	switch m := update.Message; {
	case m.Edited:
		return false
	case isPause(m):
		m.Stopped, _ = d.pause(seq) // the scripts try again, and report a failure
	case m.Command == "stop" && !d.swipesOtherTarget(m):
		m.Stopped = d.Runs.Stop(m.Place, seq)
	default:
		return false
	}
	return true
}

func isPause(m *chat.Message) bool {
	return m.Command == "pause" || m.Kind == "text" && strings.EqualFold(strings.TrimRight(strings.TrimSpace(m.Typed), ".!"), "pause")
}

func (d *Daemon) pause(seq int64) (int, error) {
	interrupted, err := d.Runs.Pause(seq)
	for _, paused := range d.paused {
		interrupted += paused()
	}
	return interrupted, err
}

// swipesOtherTarget reports whether m replies to something that is stopped in a way of its own.
func (d *Daemon) swipesOtherTarget(m *chat.Message) bool {
	return d.Outbox.Relate(m) == nil && m.Swiped != nil && gjson.GetBytes(m.Swiped.Origin, "stops").Bool()
}

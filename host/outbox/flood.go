package outbox

import (
	"slices"
	"time"

	"bridge/host/chat"
	"bridge/host/store"
)

// flood is how many unsent messages, edits and reactions of one handler in one chat mark it as a runaway.
const flood = 20

// DropFloods gives up what runaway handlers have yet to send, where match accepts it, and returns how many handlers
// that was. An ordinary answer is never dropped, however many parts it has.
func (o *Outbox) DropFloods(match func(at chat.Place, event int64) bool) (handlers int) {
	o.update(func() {
		for chatID, l := range o.lines {
			unsent := map[int64]int{}
			for _, r := range l.rows {
				if (!r.speaks() || r.id == r.handle) && r.event != 0 && match(r.Place, r.event) {
					unsent[r.event]++
				}
			}
			for event, count := range unsent {
				if count > flood {
					handlers++
					o.drop(chatID, l, event)
				}
			}
		}
	})
	return handlers
}

// drop leaves the first row alone, since it is being sent. The caller holds o.mu.
func (o *Outbox) drop(chatID int64, l *line, event int64) {
	var last int64 // what the event says from now on stays
	rest := slices.DeleteFunc(l.rows[1:], func(r *row) bool {
		last = max(last, r.id)
		return r.event == event
	})
	l.rows = l.rows[:1+len(rest)]
	o.DB.Queue(store.Exec(`UPDATE outbox SET state = ?, error = 'dropped', finished = ?
		WHERE event = ? AND chat = ? AND state = ? AND id <= ?`, failed, time.Now().UnixMilli(), event, chatID, waiting, last), nil)
}

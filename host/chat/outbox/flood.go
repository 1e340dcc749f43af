package outbox

import (
	"slices"
	"time"

	"bridge/host/chat"
	"bridge/host/store"
)

// A handler is a runaway if it has more than floodCalls calls to Telegram unsent in one chat, for more than
// floodMessages messages, edits and reactions. So an answer is never one, however many parts it has.
const floodCalls, floodMessages = 20, 4

// DropFloods gives up what runaway handlers have yet to send, where match accepts it, and returns how many they were.
func (o *Outbox) DropFloods(match func(chat.Place, Cause) bool) (handlers int) {
	o.mu.Change(func() {
		for chatID, l := range o.lines {
			calls, messages := map[int64]int{}, map[int64]int{}
			for _, r := range l.behindFirst() {
				if event := r.cause.Event; event != 0 && match(r.Place, r.cause) {
					if calls[event]++; !r.speaks() || r.id == r.handle {
						messages[event]++
					}
				}
			}
			for event := range calls {
				if calls[event] > floodCalls && messages[event] > floodMessages {
					handlers++
					o.drop(chatID, l, event)
				}
			}
		}
	})
	return handlers
}

// behindFirst leaves out the row that is being sent, which its sender changes without the lock.
func (l *line) behindFirst() []*row { return l.rows[min(1, len(l.rows)):] }

// drop takes an event's rows out of a line. The caller holds o.mu.
func (o *Outbox) drop(chatID int64, l *line, event int64) {
	var last int64 // what the event says from now on stays
	rest := slices.DeleteFunc(l.behindFirst(), func(r *row) bool {
		last = max(last, r.id)
		return r.cause.Event == event
	})
	l.rows = l.rows[:1+len(rest)]
	o.DB.Queue(store.Exec(`UPDATE outbox SET state = ?, error = ?, finished = ?
		WHERE event = ? AND chat = ? AND state = ? AND id <= ?`, failed, Dropped, time.Now().UnixMilli(), event, chatID, waiting, last), nil)
}

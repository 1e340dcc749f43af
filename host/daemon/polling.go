package daemon

import (
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/telegram"
	"bridge/host/script/api"
	"bridge/host/store"
)

const (
	state store.Space = "daemon"

	telegramKeeps = 24 * time.Hour
	// The time of the last good poll is stored this rarely, to leave an idle disk alone.
	pollMemory = 15 * time.Minute
	// A rival poller shows as conflicts that come and go. A passing one disturbs nobody.
	conflictPatience = 2 * time.Minute
	troubleRepeat    = 24 * time.Hour
)

// commit stores a batch, and tells the owner of an allowed group that has got a new id.
func (d *Daemon) commit(me telegram.Identity, batch []gjson.Result) error {
	for _, raw := range batch {
		if from, to := telegram.Migration(raw); to != 0 && d.Access.Has(from) && !d.Access.Has(to) {
			d.Post(inbox.Event{
				Name: api.MovedEvent, From: inbox.Owner, Place: chat.Place{Chat: d.Access.Owner()}, Key: fmt.Sprint("moved:", to),
				Data: api.Moved{From: from, To: to, Home: from == d.Access.Home()},
			})
		}
	}
	return d.Commit(me, batch)
}

// tellNotStored warns the owner directly, since the inbox and the outbox need the disk. The scripts worded it when they loaded.
func (d *Daemon) tellNotStored() bool {
	text := gjson.ParseBytes(d.scripts.Current().Declared["not_stored"]).String()
	_, err := telegram.Ask(d.ctx, d.Telegram, "sendMessage", telegram.Params{"chat_id": d.Access.Home(), "text": text})
	return err == nil
}

// watchPolling returns what hears of each poll, and tells the owner of messages that may have gone elsewhere.
func (d *Daemon) watchPolling(db *store.DB) func(telegram.Health) {
	var lastOK, stored, firstConflict, lastConflict, told, toldNotStored time.Time
	_, _ = state.Get(db, "polled", &lastOK) // without it no gap is reported
	return func(health telegram.Health) {
		d.renewDue.Send()
		now := time.Now().Round(0) // the wall clock, which goes on in sleep
		switch health.State {
		case telegram.Healthy:
			if !lastOK.IsZero() && now.Sub(lastOK) > telegramKeeps && d.console == nil {
				d.Post(inbox.Event{Name: api.GapEvent, From: inbox.Owner, Data: api.Gap{From: lastOK, Before: now.Add(-telegramKeeps)}})
			}
			if lastOK = now; now.Sub(stored) > pollMemory {
				stored = now
				d.DB.Queue(state.Set("polled", now), nil)
			}
			return
		case telegram.Conflict:
			if now.Sub(lastConflict) > conflictPatience {
				firstConflict = now
			}
			if lastConflict = now; now.Sub(firstConflict) < conflictPatience {
				return
			}
		case telegram.NotStored:
			if now.Sub(toldNotStored) > troubleRepeat && d.tellNotStored() {
				toldNotStored = now
			}
			return
		case telegram.Webhook:
		default:
			return
		}
		if now.Sub(told) > troubleRepeat {
			told = now
			d.Post(inbox.Event{Name: api.PollingEvent, From: inbox.Owner, Data: health})
		}
	}
}

package daemon

import (
	"time"

	"bridge/host/api"
	"bridge/host/inbox"
	"bridge/host/store"
	"bridge/host/telegram"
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

// watchPolling returns what hears of each poll, and tells the owner of messages that may have gone elsewhere.
func (d *Daemon) watchPolling() func(telegram.Health) {
	var lastOK, stored, firstConflict, lastConflict, told time.Time
	if _, err := state.Get(d.DB, "polled", &lastOK); err != nil {
		d.log.Error("cannot read when polling last worked", "error", err)
	}
	return func(health telegram.Health) {
		now := time.Now().Round(0) // the wall clock, which goes on in sleep
		switch health.State {
		case telegram.Healthy:
			if !lastOK.IsZero() && now.Sub(lastOK) > telegramKeeps && d.Console == nil {
				d.post(inbox.Event{Name: api.GapEvent, Data: api.Gap{From: lastOK, Before: now.Add(-telegramKeeps)}})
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
		case telegram.Webhook:
		default:
			return
		}
		if now.Sub(told) > troubleRepeat {
			told = now
			d.post(inbox.Event{Name: api.PollingEvent, Data: health})
		}
	}
}

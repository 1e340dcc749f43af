package outbox

import (
	"context"
	"net/http"
	"slices"
	"time"

	"bridge/host/chat/telegram"
)

// Telegram takes about one message a second in a chat, and 20 a minute in a group, edits included. Short bursts pass,
// and some servers have no limit, so an answer waits only for a limit that the server has shown.
const (
	gap        = 1100 * time.Millisecond
	groupShare = 10 // progress stops once a group has had this many messages in a minute
	// For this long after a 429 the chat is strained: all but messages wait behind those, and keep the gap.
	strainLasts = 5 * time.Minute

	// Each progress update within progressMemory lengthens the pause before the next: 18 in the first minute, and
	// then about 7. In a group the pauses are twice as long.
	progressPause, progressStep = 1500 * time.Millisecond, 200 * time.Millisecond
	progressMemory              = 5 * time.Minute
)

// budget tracks a chat's use of Telegram's rate limits, and holds the calls that wait for room. It is guarded by Outbox.mu.
type budget struct {
	group    bool
	messages []time.Time          // when each send and edit of the last minute began
	progress []time.Time          // the same for progress, within progressMemory
	latest   time.Time            // when any call but typing last began
	barred   map[string]time.Time // by kind of call, when its retry_after ends
	refused  time.Time            // the latest 429
	taken    int                  // how many messages have gone since then
	tight    bool                 // only a few went between two 429s, so answers keep the gap too

	spare   []*row        // what takes only what the chat's line leaves
	busy    *row          // the one of those that is being sent
	sparing bool          // a goroutine is working through them
	turn    chan struct{} // held by the progress message that is next
}

// budget returns a chat's. The caller holds o.mu.
func (o *Outbox) budget(chatID int64) *budget {
	if o.budgets[chatID] == nil {
		o.budgets[chatID] = &budget{group: chatID < 0, barred: map[string]time.Time{}, turn: make(chan struct{}, 1)}
	}
	return o.budgets[chatID]
}

func (b *budget) strained() bool { return time.Since(b.refused) < strainLasts }

// afterMessages is when the gap behind the latest send or edit ends.
func (b *budget) afterMessages() time.Time {
	if len(b.messages) == 0 {
		return time.Time{}
	}
	return b.messages[len(b.messages)-1].Add(gap)
}

// due is when a call that is no answer may go.
func (b *budget) due(r *row) time.Time {
	times := []time.Time{r.retry, b.barred[r.kind]}
	if b.strained() {
		times = append(times, b.latest.Add(gap))
	}
	if r.Progress {
		times = append(times, b.afterMessages())
		if n := len(b.progress); n > 0 {
			pause := progressPause + time.Duration(n-1)*progressStep
			if b.group {
				pause *= 2
			}
			times = append(times, b.progress[n-1].Add(pause))
		}
		if n := len(b.messages); b.group && n >= groupShare {
			times = append(times, b.messages[n-groupShare].Add(time.Minute))
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// spend notes a call that begins now.
func (b *budget) spend(r *row) {
	b.latest = time.Now()
	note := func(times []time.Time, memory time.Duration) []time.Time {
		for len(times) > 0 && b.latest.Sub(times[0]) >= memory {
			times = times[1:]
		}
		return append(times, b.latest)
	}
	if r.speaks() || r.kind == kindEdit {
		b.messages = note(b.messages, time.Minute)
	}
	if r.Progress {
		b.progress = note(b.progress, progressMemory)
	}
}

// learn notes how Telegram took a call of a kind.
func (o *Outbox) learn(chatID int64, kind string, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch b := o.budget(chatID); {
	case err == nil && (kind == kindText || kind == kindFile):
		b.taken++
	case err != nil && telegram.AsError(err).Status == http.StatusTooManyRequests:
		b.barred[kind] = time.Now().Add(telegram.AsError(err).RetryAfter)
		b.tight = b.strained() && (b.tight || 0 < b.taken && b.taken <= 3)
		b.refused, b.taken = time.Now(), 0
	}
}

// awaitTime waits until due, which runs under the lock, gives a time that has come. Then it calls take, still under it.
// It reports false if ctx ends first.
func (o *Outbox) awaitTime(ctx context.Context, due func() (at time.Time, known bool), take func()) bool {
	alarm := time.AfterFunc(time.Hour, func() { o.mu.Change(func() {}) })
	defer alarm.Stop()
	return o.mu.Until(ctx, func() bool {
		at, known := due()
		if !known || ctx.Err() != nil {
			return false
		} else if wait := time.Until(at); wait > 0 {
			alarm.Reset(wait)
			return false
		}
		take()
		return true
	})
}

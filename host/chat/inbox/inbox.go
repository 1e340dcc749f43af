// Package inbox stores what arrives, and hands it to a handler in order within each chat until it is done.
package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/chat/access"
	"bridge/host/chat/outbox"
	"bridge/host/chat/telegram"
	"bridge/host/store"
)

// The names of events that come from Telegram.
const (
	MessageEvent = "message"
	PressEvent   = "press"
)

// Config is what an Inbox works with.
type Config struct {
	DB       *store.DB
	Access   *access.List
	Log      *slog.Logger
	Messages *slog.Logger
	// Arrived sees each allowed message or press (the other is nil) at once, ahead of every queue. It may fill in the message.
	// It may see a message again if that could not be stored.
	// It reports whether the message took effect there, so that nothing may be grouped with it.
	Arrived func(m *chat.Message, press *chat.Press, seq int64) (urgent bool)
	// Decode reads an update. It is telegram.Decode, except in the tests of scripts.
	Decode func(gjson.Result, telegram.Identity) (telegram.Update, bool)
	// Quiet is how long an album, a forward or a long paste waits for its rest.
	Quiet time.Duration
	// DropFloods is outbox.Outbox.DropFloods.
	DropFloods func(match func(chat.Place, outbox.Cause) bool) int
	// Handle does a job's work, on the job's own goroutine.
	Handle func(*Job) error
}

// Inbox is the durable queue of events.
type Inbox struct {
	Config
	seqs    store.Sequence
	parent  context.Context
	ctx     context.Context
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	me      telegram.Identity
	queues  map[int64]*queue // by chat
	jobs    map[*Job]struct{}
	halting *halting
	early   []Event // posted before Resume
	resumed bool
}

// item is one stored row on its way to a job.
type item struct {
	chat.Place
	id, seq, bot    int64
	from            int64 // the sender, or the user on whose behalf it happens
	name, forced    string
	received        time.Time
	round, attempts int
	failures        int // how many of the rounds so far have failed
	resumed, urgent bool

	message *chat.Message
	press   *chat.Press
	data    json.RawMessage
	later   *later // where its handler had got to when it began to wait
	job     *Job   // set instead of all else for a job whose wait is over
	done    func() // called once it is handled
}

const state store.Space = "inbox"

var errShutdown = errors.New("the bridge is shutting down")

// New returns an inbox that handles nothing until Resume, and interrupts every job when ctx ends.
func New(ctx context.Context, config Config) *Inbox {
	in := &Inbox{Config: config, parent: ctx, queues: map[int64]*queue{}, jobs: map[*Job]struct{}{}}
	in.ctx, in.cancel = context.WithCancelCause(ctx)
	return in
}

// Resume queues what an earlier process left unfinished. It calls first ahead of that.
// Call it before Commit and Deliver.
func (in *Inbox) Resume(first func() error) error {
	_, meErr := state.Get(in.DB, "me", &in.me)
	rows, err := load(in.DB, "INDEXED BY inbox_open WHERE done IS NULL ORDER BY seq")
	if err = errors.Join(err, meErr); err != nil {
		return err
	}
	if len(rows) > 0 {
		in.seqs.Next(rows[len(rows)-1].seq) // in case the clock was set back
	}
	in.mu.Lock()
	for _, e := range in.early {
		in.post(e)
	}
	in.early, in.resumed = nil, true
	in.mu.Unlock()
	if err := first(); err != nil {
		return err
	}
	var items []*item
	for _, it := range rows {
		if it.resumed = true; in.decode(it) {
			in.arrive(it)
			items = append(items, it)
		} else {
			in.DB.Queue(it.skip("sender_removed"), nil)
		}
	}
	in.push(items...)
	return nil
}

// Close interrupts every job and leaves it unfinished, for the next start.
func (in *Inbox) Close() {
	in.mu.Lock()
	in.cancel(errShutdown)
	in.mu.Unlock()
	in.workers.Wait()
}

// Context ends when the daemon stops.
func (in *Inbox) Context() context.Context { return in.ctx }

// Stopping reports whether the daemon is stopping. It knows so before any context has ended for that reason, so it tells
// a shutdown from a caller who has hung up.
func (in *Inbox) Stopping() bool { return in.parent.Err() != nil || in.ctx.Err() != nil }

// Pending returns how many events are queued or being handled.
func (in *Inbox) Pending() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	count := len(in.jobs)
	for _, q := range in.queues {
		count += len(q.items)
	}
	return count
}

// Commit stores a batch of updates, and queues those that are new. Of a stranger's update only the sender is kept.
func (in *Inbox) Commit(me telegram.Identity, batch []gjson.Result) error {
	var (
		writes []store.Write
		items  []*item
	)
	strangers := map[[2]int64]telegram.Update{}
	for _, raw := range batch {
		update, ok := in.Decode(raw, me)
		if !ok {
			continue
		}
		if !in.Access.Allows(update.Chat, update.From.ID) {
			strangers[[2]int64{update.Chat, update.From.ID}] = update
			continue
		}
		it := in.newItem(MessageEvent, update.Place, json.RawMessage(raw.Raw))
		it.bot, it.from, it.message, it.press = me.ID, update.From.ID, update.Message, update.Press
		if it.press != nil {
			it.name = PressEvent
		}
		// Update ids start again after a quiet week, so one alone does not prove a redelivery.
		key := fmt.Sprint(me.ID, raw.Get("update_id").Int(), it.Chat, it.messageID())
		writes, items = append(writes, it.insert(key)), append(items, it)
	}
	in.noteStrangers(strangers)
	in.mu.Lock()
	if in.me != me {
		in.me = me
		in.DB.Queue(state.Set("me", me), nil)
	}
	in.mu.Unlock()
	if len(writes) == 0 {
		return nil
	}
	if err := in.DB.Do(store.All(writes...)); err != nil {
		// An agent that is filling the disk must still be stoppable.
		for _, it := range items {
			if it.message != nil {
				in.arrive(it)
			}
		}
		return err
	}
	items = slices.DeleteFunc(items, func(it *item) bool { return it.id == 0 })
	for _, it := range items {
		in.logArrival(it)
		in.arrive(it)
	}
	in.push(items...)
	return nil
}

func (in *Inbox) logArrival(it *item) {
	what := []any{"kind", it.name}
	if m := it.message; m != nil {
		what = []any{"kind", m.Kind, "text", m.Text}
	}
	in.Messages.Info("in", append([]any{"id", it.id, "chat", it.Chat, "thread", it.Thread, "from", it.from}, what...)...)
}

func (in *Inbox) newItem(name string, at chat.Place, data json.RawMessage) *item {
	return &item{name: name, Place: at, data: data, received: time.Now(), seq: in.nextSeq()}
}

func (in *Inbox) nextSeq() int64 { return in.seqs.Next(time.Now().UnixMicro()) }

// decode reads a stored row again, and reports whether its sender is still allowed.
func (in *Inbox) decode(it *item) bool {
	if it.name != MessageEvent && it.name != PressEvent {
		return true
	}
	in.mu.Lock()
	me := in.me
	in.mu.Unlock()
	update, ok := in.Decode(gjson.ParseBytes(it.data), me)
	it.from, it.message, it.press = update.From.ID, update.Message, update.Press
	return ok && in.Access.Allows(update.Chat, update.From.ID)
}

// arrive adds what only the host can vouch for.
func (in *Inbox) arrive(it *item) {
	owner := in.Access.IsOwner(it.from)
	switch m := it.message; {
	case m != nil:
		m.ID, m.Owner = it.id, owner
		if m.Time.Unix() == 0 {
			m.Time = it.received
		}
	case it.press != nil:
		it.press.ID, it.press.Owner = it.id, owner
	default:
		return
	}
	it.urgent = in.Arrived(it.message, it.press, it.seq)
}

// Package outbox sends to Telegram from a durable queue that keeps order within each chat.
// Each chat has one budget. Messages go first, and reactions, progress and the like take what is left.
package outbox

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot/models"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
	"bridge/host/store"
	"bridge/host/sys/wake"
)

// Config is what an Outbox works with.
type Config struct {
	DB       *store.DB
	API      telegram.API
	Bot      int64
	Spool    string // the folder for files that wait to be sent
	Redact   func(string) string
	Log      *slog.Logger
	Messages *slog.Logger
	// Refused hears of a text or file that Telegram will never take.
	Refused func(Refusal)
}

// Refusal is a message that was given up.
type Refusal struct {
	chat.Place `json:"-"`
	ID         int64  `json:"id" doc:"What chat.send returned for it."`
	Name       string `json:"name,omitempty" doc:"A file's name."`
	Error      string `json:"error" doc:"Telegram's reason."`
	// Tell says that the chat should hear of it: it is a file, or answers someone. A notice of that is neither, so no loop begins.
	Tell bool `json:"-"`
}

// Outbox delivers what was committed, until it is closed.
type Outbox struct {
	Config
	ids     store.Sequence
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu      wake.State      // changes with each move of a line
	lines   map[int64]*line // chats with something to send
	budgets map[int64]*budget
	parked  map[int64]int // how many of each chat's rows wait for a sign of life
	typists map[chat.Place]*typist
	presses map[int64]func() (query string) // by id, those that Telegram has yet to get an answer to
	noRich  atomic.Bool                     // the server is too old for rich messages
}

// line is one chat's queue. The first row is being sent.
type line struct {
	rows    []*row
	trouble error         // why the first row is still there
	attempt chan struct{} // open while a call is out and its outcome is not stored
}

// The kinds of row.
const (
	kindText   = "text"
	kindFile   = "file"
	kindEdit   = "edit"
	kindDelete = "delete"
	kindReact  = "react"
	kindTopic  = "topic"
	kindTyping = "typing" // never a row
)

// The states of a row.
const (
	waiting = "waiting"
	held    = "held"   // goes when released, or at the next start
	parked  = "parked" // goes when the chat next writes to us
	sent    = "sent"
	failed  = "failed"
)

type row struct {
	chat.Place
	id, handle, bot  int64
	cause            Cause
	kind             string
	doubts, failures int
	retry            time.Time // when a spare row that has failed may go again
	covered          []*row    // the further parts that its rich message stands for
	body
}

// body is the stored form of a call.
type body struct {
	Text      string                 `json:"text,omitempty"`
	Entities  []models.MessageEntity `json:"entities,omitempty"`
	Rich      json.RawMessage        `json:"rich,omitempty"`
	Covers    int                    `json:"covers,omitempty"`   // see render.Part
	Progress  bool                   `json:"progress,omitempty"` // it only shows that work goes on
	Passing   bool                   `json:"passing,omitempty"`  // a reaction that may be dropped
	Bare      bool                   `json:"-"`                  // Telegram has refused its buttons, so they go without colours and copying
	Mark      string                 `json:"mark,omitempty"`     // a topic's emoji
	Silent    bool                   `json:"silent,omitempty"`
	ReplyTo   int64                  `json:"reply_to,omitempty"`
	Buttons   [][]chat.Button        `json:"buttons,omitempty"`
	ReplyBox  bool                   `json:"reply_box,omitempty"`
	Origin    json.RawMessage        `json:"origin,omitempty"`
	FileName  string                 `json:"file_name,omitempty"`
	FileAs    string                 `json:"file_as,omitempty"`
	MessageID int64                  `json:"message_id,omitempty"` // the target, when it has no row: a message or a topic
	Awaited   bool                   `json:"awaited,omitempty"`    // it answers someone, so it outlasts a block
}

// Open resumes sending what an earlier process left.
func Open(config Config) (*Outbox, error) {
	o := &Outbox{
		Config: config, lines: map[int64]*line{}, budgets: map[int64]*budget{}, parked: map[int64]int{},
		typists: map[chat.Place]*typist{}, presses: map[int64]func() string{},
	}
	o.ctx, o.cancel = context.WithCancel(context.Background())
	if err := o.ids.Resume(o.DB, "SELECT coalesce(max(id), 0) FROM outbox"); err != nil {
		return nil, err
	}
	rows, err := o.unfinished(0)
	if err != nil {
		return nil, err
	}
	o.sweepSpool(rows)
	o.push(rows...)
	return o, nil
}

// unfinished loads every open row, or with a chat its parked ones.
func (o *Outbox) unfinished(parkedIn int64) ([]*row, error) {
	const query = `SELECT id, handle, bot, event, chat, thread, kind, doubts, body FROM outbox INDEXED BY outbox_open
		WHERE finished IS NULL AND (?1 = 0 OR chat = ?1 AND state = 'parked') ORDER BY id`
	return store.List(o.DB, query, store.Args{parkedIn}, func(to **row) []any {
		r := &row{}
		*to = r
		return []any{&r.id, &r.handle, &r.bot, &r.cause.Event, &r.Chat, &r.Thread, &r.kind, &r.doubts, store.JSON(&r.body)}
	})
}

// Heard sends what was parked for a chat that has just written to us.
func (o *Outbox) Heard(from int64) {
	o.mu.Lock()
	due := o.parked[from] > 0 && o.ctx.Err() == nil
	delete(o.parked, from)
	o.mu.Unlock()
	if !due {
		return
	}
	rows, err := o.unfinished(from)
	if err != nil {
		o.Log.Error("cannot read parked messages", "error", err)
	}
	for _, r := range rows {
		o.release(r)
	}
}

func (o *Outbox) release(r *row) {
	o.DB.Queue(store.Exec("UPDATE outbox SET state = ? WHERE id = ?", waiting, r.id), func() { o.push(r) })
}

func (o *Outbox) push(rows ...*row) {
	o.mu.Change(func() {
		for _, r := range rows {
			if o.budget(r.Chat).canWait(r) {
				o.putAside(r.Chat, r)
				continue
			}
			l := o.lines[r.Chat]
			if l == nil {
				l = &line{}
				o.lines[r.Chat] = l
				o.spawn(func() { o.work(r.Chat, l) })
			}
			l.rows = append(l.rows, r)
		}
	})
}

// spawn starts a goroutine that Close waits for. The caller holds o.mu.
func (o *Outbox) spawn(work func()) {
	if o.ctx.Err() == nil {
		o.workers.Go(work)
	}
}

// Backlog returns how many calls are in line, how many more are parked, and why if sending is failing.
func (o *Outbox) Backlog() (count, parked int, trouble error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, rows := range o.parked {
		parked += rows
	}
	for _, b := range o.budgets {
		count += len(b.spare)
	}
	for _, l := range o.lines {
		count += len(l.rows)
		if l.trouble != nil {
			trouble = l.trouble
		}
	}
	return count, parked, trouble
}

// Close goes on sending for at most grace, or until sending fails. The rest stays stored.
func (o *Outbox) Close(grace time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	o.mu.Until(ctx, func() bool {
		for chatID, b := range o.budgets {
			if l := o.lines[chatID]; l != nil && l.trouble == nil || l == nil && b.hasDue() {
				return false
			}
		}
		return true
	})
	o.mu.Change(o.cancel)
	o.workers.Wait()
}

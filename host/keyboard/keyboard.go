// Package keyboard hands the messages that wait during a pause to someone at the computer, and sees that none of
// them goes unanswered in silence.
//
// Handing over has two steps, Offer and Take, so that a command that dies before it has printed takes nothing.
package keyboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"bridge/host/agent"
	"bridge/host/capture"
	"bridge/host/chat"
	"bridge/host/config"
	"bridge/host/inbox"
	"bridge/host/runs"
	"bridge/host/store"
)

// Config is what a Desk works with.
type Config struct {
	Paths config.Paths
	DB    *store.DB
	Inbox *inbox.Inbox
	Runs  *runs.Runs
	Log   *slog.Logger
	Now   func() time.Time
	// Capture returns what fetches a message's files. It is set up later than a Desk.
	Capture func() *capture.Desk
	// Patience is how long a taken message may wait for its reply.
	Patience func() time.Duration
}

// Desk is where messages change hands.
type Desk struct {
	Config
	took chan struct{}
	mu   sync.Mutex // one Take at a time, so that a message is taken once
}

// finishTaken closes the inbox rows of taken messages. A crash just after Take leaves them open, and handled again they
// would also run.
const finishTaken = `UPDATE inbox SET done = taken.taken, head = nullif(taken.event, inbox.id), route = taken.route
	FROM taken CROSS JOIN json_each(CAST(taken.contents AS TEXT)) AS part
	WHERE taken.state = 'open' AND inbox.id = part.value ->> 'id' AND inbox.done IS NULL`

// New returns a desk. Call it before the inbox resumes its work, and run Watch beside it.
func New(config Config) *Desk {
	if err := config.DB.Do(store.Exec(finishTaken)); err != nil {
		config.Log.Error("a message that was taken at the keyboard may run as well", "error", err)
	}
	return &Desk{Config: config, took: make(chan struct{}, 1)}
}

// Message is what the keyboard is handed: what a run's `bridge poll` prints, and where it came from.
type Message struct {
	capture.Polled
	chat.Place
	Owner   bool   `json:"owner"`              // the owner sent it
	SavedAs string `json:"saved_as,omitempty"` // the note that already holds it, if it was waiting to be filed
}

// Parcel is one waiting run's messages.
type Parcel struct {
	Event    int64     `json:"event"`
	Messages []Message `json:"messages"`
}

// A build has a worktree and buttons of its own, which nobody at the keyboard can stand in for.
func takeable(run runs.Info) bool { return run.Started.IsZero() && run.Profile != agent.Build.Name }

// Offer returns the messages that wait for the pause to end, oldest first. They go on waiting.
func (d *Desk) Offer() []Parcel {
	parcels := []Parcel{}
	if !runs.Paused(d.Paths) {
		return parcels
	}
	for _, job := range d.Runs.Waiting(takeable) {
		if job.Message != nil {
			parcels = append(parcels, d.pack(job))
		}
	}
	return parcels
}

func (d *Desk) pack(job *inbox.Job) Parcel {
	parcel, message := Parcel{Event: job.ID}, Message{Place: job.Place, Owner: job.Message.Owner}
	if saved := d.Capture().Captured(job); saved != nil {
		message.SavedAs = saved.Path
	}
	// The keyboard stands in for the job's run, with a folder that outlasts the job.
	run := &runs.Active{Job: job, Files: filepath.Join(d.Paths.Media, fmt.Sprint("taken-", job.ID)), Grants: &agent.Grants{}}
	for _, message.Polled = range d.Capture().Poll(run, func(chat.Attachment, error) {}) { // the output says what failed
		parcel.Messages = append(parcel.Messages, message)
	}
	return parcel
}

// Take ends the runs of offered parcels. It returns the events that had stopped waiting, and so were not taken.
func (d *Desk) Take(parcels []Parcel) (missed []int64, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	offered := map[int64][]Message{}
	for _, parcel := range parcels {
		offered[parcel.Event] = parcel.Messages
	}
	// The record comes first: a crash after a run has ended must find it.
	waiting := d.Runs.Waiting(func(run runs.Info) bool { return takeable(run) && offered[run.Event] != nil })
	if err := d.record(waiting, offered); err != nil {
		return nil, err
	}
	ended := d.Runs.End(runs.CodeTaken, func(run runs.Info) bool { return takeable(run) && has(waiting, run.Event) })
	for _, parcel := range parcels {
		if has(ended, parcel.Event) {
			continue
		}
		missed = append(missed, parcel.Event)
		if has(waiting, parcel.Event) {
			d.DB.Queue(store.Exec("DELETE FROM taken WHERE event = ?", parcel.Event), nil)
		}
	}
	d.wake()
	return missed, nil
}

func has(jobs []*inbox.Job, event int64) bool {
	return slices.ContainsFunc(jobs, func(job *inbox.Job) bool { return job.ID == event })
}

func (d *Desk) record(jobs []*inbox.Job, printed map[int64][]Message) error {
	var writes []store.Write
	for _, job := range jobs {
		contents, err := json.Marshal(printed[job.ID])
		if err != nil || job.Message == nil {
			return errors.Join(err, errors.New("only what was offered can be taken"))
		}
		writes = append(writes, store.Exec("INSERT OR REPLACE INTO taken VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'open')",
			job.ID, job.Chat, job.Thread, job.Message.MessageID, job.Message.Owner, job.Route, contents, d.Now().UnixMilli()))
	}
	return d.DB.Do(store.All(writes...))
}

func (d *Desk) wake() {
	select {
	case d.took <- struct{}{}:
	default:
	}
}

// Unanswered returns the taken messages that still wait for a reply, oldest first.
func (d *Desk) Unanswered() ([]Message, error) {
	all := []Message{}
	err := d.DB.Each("SELECT contents FROM taken WHERE state = 'open' ORDER BY event", nil, func(scan func(...any) error) error {
		var data []byte
		var messages []Message
		if err := scan(&data); err != nil {
			return err
		}
		err := json.Unmarshal(data, &messages)
		all = append(all, messages...)
		return err
	})
	return all, err
}

// Prune forgets what was taken before a time, unless its sender has yet to hear of it.
func (d *Desk) Prune(before time.Time) error {
	return d.DB.Do(store.Exec("DELETE FROM taken WHERE state != 'open' AND taken < ?", before.UnixMilli()))
}

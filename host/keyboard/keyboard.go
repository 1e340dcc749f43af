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

// New returns a desk. Watch must run beside it.
func New(config Config) *Desk { return &Desk{Config: config, took: make(chan struct{}, 1)} }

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
func takeable(run runs.Info) bool { return run.Started.IsZero() && run.Profile != string(agent.Build) }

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
	offered := map[int64]Parcel{}
	for _, parcel := range parcels {
		offered[parcel.Event] = parcel
	}
	match := func(run runs.Info) bool { return takeable(run) && offered[run.Event].Event != 0 }

	// The record comes first: a crash after a run has ended must find it.
	waiting := d.Runs.Waiting(match)
	var writes []store.Write
	for _, job := range waiting {
		contents, err := json.Marshal(offered[job.ID].Messages)
		if err != nil || job.Message == nil {
			return nil, errors.Join(err, errors.New("only what was offered can be taken"))
		}
		writes = append(writes, store.Exec("INSERT OR REPLACE INTO taken VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'open')",
			job.ID, job.Chat, job.Thread, job.Message.MessageID, job.Message.Owner, job.Route, contents, d.Now().UnixMilli()))
	}
	if err := d.DB.Do(store.All(writes...)); err != nil {
		return nil, err
	}
	ended := d.Runs.End(runs.CodeTaken, func(run runs.Info) bool {
		return takeable(run) && slices.ContainsFunc(waiting, func(job *inbox.Job) bool { return job.ID == run.Event })
	})
	for _, job := range ended {
		delete(offered, job.ID)
	}
	for _, job := range waiting {
		if match(runs.Info{Event: job.ID}) {
			d.DB.Queue(store.Exec("DELETE FROM taken WHERE event = ?", job.ID), nil)
		}
	}
	for _, parcel := range parcels {
		if match(runs.Info{Event: parcel.Event}) {
			missed = append(missed, parcel.Event)
		}
	}
	d.wake()
	return missed, nil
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

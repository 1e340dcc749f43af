// Package receipt tells a message's story from the database: its route, its runs and what became of the replies.
package receipt

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/store"
)

const (
	excerptChars = 200
	maxEntries   = 200 // runs, and replies, in one story
)

// Story is what happened to one message, press or event.
type Story struct {
	ID int64 `json:"id" doc:"The number under which it is stored."`
	chat.Place
	Name     string    `json:"name" doc:"message, press, or the event's name."`
	From     string    `json:"from,omitempty" doc:"The sender's name."`
	Kind     string    `json:"kind,omitempty" doc:"What a message holds, such as text or photo."`
	Text     string    `json:"text,omitempty" doc:"The first 200 characters of its text."`
	Received time.Time `json:"received" doc:"When it reached this computer."`
	Late     float64   `json:"late,omitempty" doc:"For how many seconds Telegram held it, if that was more than a minute."`
	Route    string    `json:"route,omitempty" doc:"The route that took it."`
	Why      string    `json:"why,omitempty" doc:"What made that route match, or why none saw it."`
	Outcome  string    `json:"outcome,omitempty" doc:"Why its last run gave no answer, as in bridge.Run, also if that never started."`
	Error    string    `json:"error,omitempty" doc:"The error that its handler ended with."`
	Retries  int       `json:"retries,omitempty" doc:"How often it was started again, by a button or after a crash."`
	Done     time.Time `json:"done,omitzero" doc:"When its handler ended. Absent until then."`
	Runs     []Run     `json:"runs" doc:"The agent's runs for it, oldest first."`
	Replies  []Reply   `json:"replies" doc:"The messages, files and reactions that it caused, oldest first."`
}

// Run is one turn of an agent.
type Run struct {
	Profile  string      `json:"profile" doc:"What the agent could do."`
	Model    string      `json:"model,omitempty" doc:"The model that answered."`
	Waited   float64     `json:"waited" doc:"For how many seconds it waited for its lane, or for RESUME."`
	Started  time.Time   `json:"started" doc:"When it started."`
	Finished time.Time   `json:"finished,omitzero" doc:"When it ended. Absent while it runs."`
	Code     string      `json:"code,omitempty" doc:"Why it failed, as in bridge.Run, or aborted."`
	Usage    agent.Usage `json:"usage" doc:"Its tokens and cost."`
}

// Reply is one thing that the bot said.
type Reply struct {
	Kind     string    `json:"kind" enum:"text,file,react" doc:"What it is."`
	Text     string    `json:"text" doc:"The first 200 characters of the text or file name, or the emoji."`
	State    string    `json:"state" enum:"sent,waiting,held,parked,failed" doc:"A parked one goes when the chat next writes to the bot."`
	Error    string    `json:"error,omitempty" doc:"Why Telegram has not taken it."`
	Finished time.Time `json:"finished,omitzero" doc:"When it was delivered, or given up."`
}

// Tell returns the story of an id, or nil if that is not stored. For one part of an album or a long paste it returns the
// story of the whole.
func Tell(db *store.DB, id int64) (*Story, error) { return first(db, inbox.ByID(id)) }

// Of returns the story behind a message in a chat, the user's or the bot's, or nil.
func Of(db *store.DB, chatID, messageID int64) (*Story, error) {
	versions, err := inbox.Find(db, inbox.Versions(chatID, messageID), -1)
	if len(versions) > 0 {
		return Tell(db, versions[max(0, slices.IndexFunc(versions, func(r inbox.Record) bool { return r.Route != "" }))].ID)
	}
	event, again := outbox.EventOf(db, chatID, messageID)
	if err := errors.Join(err, again); err != nil {
		return nil, err
	}
	return Tell(db, event)
}

// Before returns the story of the latest message in a place before an id, or nil.
func Before(db *store.DB, place chat.Place, id int64) (*Story, error) {
	return first(db, inbox.Before(place, id))
}

// Recent returns the stories of the latest messages, newest first.
func Recent(db *store.DB, limit int) ([]Story, error) {
	return stories(db, inbox.Since(time.Time{}), limit)
}

func first(db *store.DB, q inbox.Query) (*Story, error) {
	list, err := stories(db, q, 1)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	return &list[0], nil
}

func stories(db *store.DB, q inbox.Query, limit int) ([]Story, error) {
	me, err := inbox.Identity(db)
	records, again := inbox.Find(db, q, limit)
	list := make([]Story, len(records))
	for i, r := range records {
		list[i] = Story{
			ID: r.ID, Place: r.Place, Name: r.Name, Received: r.Received, Route: r.Route, Why: r.Why, Outcome: r.Outcome, Error: config.Redact(r.Error),
			Retries: r.Round + r.Attempts, Done: r.Done, Runs: []Run{}, Replies: []Reply{},
		}
		list[i].describe(r.Raw, me)
		err = errors.Join(err, list[i].addWork(db))
	}
	return list, errors.Join(err, again)
}

func (s *Story) describe(raw []byte, me telegram.Identity) {
	if s.Name != inbox.MessageEvent && s.Name != inbox.PressEvent {
		return
	}
	update, _ := telegram.Decode(gjson.ParseBytes(raw), me)
	s.From = update.From.Name
	if m := update.Message; m != nil {
		s.Kind, s.Text = m.Kind, excerpt(m.Text)
		if late := s.Received.Sub(m.Time); late > time.Minute && m.Time.Unix() > 0 {
			s.Late = late.Round(time.Second).Seconds()
		}
	}
}

func (s *Story) addWork(db *store.DB) error {
	ran, err := runs.Of(db, s.ID)
	for _, r := range ran[:min(len(ran), maxEntries)] {
		s.Runs = append(s.Runs, Run{r.Profile, r.Model, r.Started.Sub(r.Queued).Seconds(), r.Started, r.Finished, r.Code, r.Usage})
	}
	said, again := outbox.Said(db, s.ID, maxEntries)
	for _, r := range said {
		if r.Kind != "react" || r.Error != outbox.Dropped {
			s.Replies = append(s.Replies, Reply{r.Kind, excerpt(cmp.Or(r.FileName, r.Text)), r.State, r.Error, r.Finished})
		}
	}
	return errors.Join(err, again)
}

// excerpt takes out a token first, since a cut one would no longer be recognised.
func excerpt(text string) string { return shorten(config.Redact(text), excerptChars) }

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return text
}

// Package receipt tells a message's story from the database: its route, its runs and what became of the replies.
package receipt

import (
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/chat"
	"bridge/host/config"
	"bridge/host/inbox"
	"bridge/host/quota"
	"bridge/host/store"
	"bridge/host/telegram"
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

// Tell returns the story of an id, or nil if that is not stored. A part of an album or a paste gives the whole's.
func Tell(db *store.DB, id int64) (*Story, error) {
	return first(db, "id = (SELECT coalesce(head, id) FROM inbox WHERE id = ?)", id)
}

// Of returns the story behind a message in a chat, the user's or the bot's, or nil.
func Of(db *store.DB, chatID, messageID int64) (*Story, error) {
	return first(db, `id = coalesce(
		(SELECT coalesce(head, id) FROM inbox WHERE chat = ?1 AND message_id = ?2 AND name = 'message' ORDER BY route != '' DESC, id DESC),
		(SELECT event FROM outbox WHERE chat = ?1 AND message_id = ?2 AND message_id > 0 ORDER BY id))`, chatID, messageID)
}

// Before returns the story of the latest message in a place before an id, or nil.
func Before(db *store.DB, place chat.Place, id int64) (*Story, error) {
	return first(db, "+chat = ? AND thread = ? AND id < ? AND name = 'message' AND head IS NULL", place.Chat, place.Thread, id)
}

// Recent returns the stories of the latest messages, newest first.
func Recent(db *store.DB, limit int) ([]Story, error) {
	return stories(db, "name = 'message' AND head IS NULL", limit)
}

func first(db *store.DB, condition string, args ...any) (*Story, error) {
	list, err := stories(db, condition, 1, args...)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	return &list[0], nil
}

func stories(db *store.DB, condition string, limit int, args ...any) ([]Story, error) {
	const columns = `SELECT id, name, chat, thread, raw, received, route, why, error, round + attempts, coalesce(done, 0)
		FROM inbox WHERE `
	me, err := inbox.Identity(db)
	if err != nil {
		return nil, err
	}
	list := []Story{}
	err = db.Each(columns+condition+" ORDER BY id DESC LIMIT ?", append(args, limit), func(scan func(...any) error) error {
		var (
			s              Story
			raw            []byte
			received, done int64
		)
		err := scan(&s.ID, &s.Name, &s.Chat, &s.Thread, &raw, &received, &s.Route, &s.Why, &s.Error, &s.Retries, &done)
		s.Received, s.Done = moment(received), moment(done)
		s.Error = config.Redact(s.Error)
		s.describe(raw, me)
		list = append(list, s)
		return err
	})
	for i := 0; err == nil && i < len(list); i++ {
		if err = list[i].addRuns(db); err == nil {
			err = list[i].addReplies(db)
		}
	}
	return list, err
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

func (s *Story) addRuns(db *store.DB) error {
	s.Runs = []Run{}
	const query = `SELECT profile, model, (started - queued) / 1000.0, started, coalesce(finished, 0), code,
		input, output, cache_read, cache_write, cost_usd FROM runs WHERE event = ? ORDER BY id LIMIT ?`
	err := db.Each(query, store.Args{s.ID, maxEntries}, func(scan func(...any) error) error {
		var r Run
		var started, finished int64
		u := &r.Usage
		err := scan(&r.Profile, &r.Model, &r.Waited, &started, &finished, &r.Code, &u.Input, &u.Output, &u.CacheRead, &u.CacheWrite, &u.CostUSD)
		r.Started, r.Finished = moment(started), moment(finished)
		s.Runs = append(s.Runs, r)
		return err
	})
	for i := range s.Runs {
		r := &s.Runs[i]
		r.Usage.CostUSD, r.Usage.Estimated = quota.Price(db, r.Model, r.Code, r.Usage)
	}
	return err
}

func (s *Story) addReplies(db *store.DB) error {
	s.Replies = []Reply{}
	const query = `SELECT kind, body, state, error, coalesce(finished, 0) FROM outbox
		WHERE event = ? AND kind IN ('text', 'file', 'react') ORDER BY id LIMIT ?`
	return db.Each(query, store.Args{s.ID, maxEntries}, func(scan func(...any) error) error {
		var (
			r        Reply
			body     []byte
			finished int64
		)
		err := scan(&r.Kind, &body, &r.State, &r.Error, &finished)
		field := "text"
		if r.Kind == "file" {
			field = "file_name"
		}
		r.Text, r.Finished = excerpt(gjson.GetBytes(body, field).Str), moment(finished)
		s.Replies = append(s.Replies, r)
		return err
	})
}

func moment(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds)
}

// excerpt takes out a token first, since a cut one would no longer be recognised.
func excerpt(text string) string {
	text = config.Redact(text)
	count := 0
	for i := range text {
		if count++; count > excerptChars {
			return text[:i] + "…"
		}
	}
	return text
}

package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/inbox"
	"bridge/host/outbox"
	"bridge/host/runs"
	"bridge/host/store"
	"bridge/host/telegram"
)

// history reads what happened.
type history struct {
	db    *store.DB
	me    telegram.Identity
	owner int64
	rows  []row
}

// row is a message that a route took.
type row struct {
	id, bot, received, round int64
	route                    string
}

// record is a message with what came of it the last time that it was handled.
type record struct {
	Message *chat.Message `json:"message"`
	Time    time.Time     `json:"time"`
	Route   string        `json:"route"`
	Runs    []runs.Result `json:"runs"`
	replies []string
}

func openHistory(db *store.DB, owner int64, since time.Time) (h *history, err error) {
	h = &history{db: db, owner: owner}
	if h.me, err = inbox.Identity(db); err != nil {
		return nil, err
	}
	const query = `SELECT id, bot, received, round, route FROM inbox
		WHERE name = 'message' AND head IS NULL AND done IS NOT NULL AND route != '' AND received >= ? ORDER BY id`
	return h, db.Each(query, store.Args{since.UnixMilli()}, func(scan func(...any) error) error {
		var r row
		err := scan(&r.id, &r.bot, &r.received, &r.round, &r.route)
		h.rows = append(h.rows, r)
		return err
	})
}

func (h *history) read(r row) (past record, err error) {
	past = record{Time: time.UnixMilli(r.received), Route: r.route}
	if past.Message, err = inbox.Stored(h.db, r.id, h.me, h.owner); past.Message == nil {
		return past, err
	}
	sent := outbox.Outbox{Config: outbox.Config{DB: h.db, Bot: r.bot}}
	keys := fmt.Sprintf("%d.%d.%%", r.id, r.round)
	return past, errors.Join(sent.Relate(past.Message), h.readRuns(&past, keys), h.readReplies(&past, keys))
}

func (h *history) readRuns(past *record, keys string) error {
	const query = "SELECT result FROM runs WHERE event = ? AND key LIKE ? AND result IS NOT NULL AND code != 'aborted' ORDER BY id"
	return h.db.Each(query, store.Args{past.Message.ID, keys}, func(scan func(...any) error) error {
		var data []byte
		var result runs.Result
		err := errors.Join(scan(&data), json.Unmarshal(data, &result))
		past.Runs = append(past.Runs, result)
		return err
	})
}

// readReplies leaves out what was said during a run, such as approvals, since a replayed run is only its result.
func (h *history) readReplies(past *record, keys string) error {
	const query = `SELECT kind, handle, body FROM outbox o WHERE event = ?1 AND key LIKE ?2 AND kind IN ('text', 'file', 'react')
		AND NOT EXISTS (SELECT 1 FROM runs WHERE event = ?1 AND o.created > queued AND o.created < finished) ORDER BY id`
	var last int64
	var reaction []string
	past.replies = []string{}
	err := h.db.Each(query, store.Args{past.Message.ID, keys}, func(scan func(...any) error) error {
		var (
			kind   string
			handle int64
			body   []byte
		)
		err := scan(&kind, &handle, &body)
		switch text := gjson.GetBytes(body, "text").Str; {
		case kind == "react":
			reaction = []string{text}
		case kind == "file":
			past.replies = append(past.replies, gjson.GetBytes(body, "file_name").Str)
		case handle == last: // a further part of a long text
			past.replies[len(past.replies)-1] += "\n" + text
		default:
			past.replies, last = append(past.replies, text), handle
		}
		return err
	})
	if len(past.replies) == 0 && len(past.Runs) == 0 {
		past.replies = append(past.replies, reaction...)
	}
	return err
}

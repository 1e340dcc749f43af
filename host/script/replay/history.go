package replay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
	"bridge/host/chat/telegram"
	"bridge/host/store"
)

// record is a message with what came of it the last time that it was handled.
type record struct {
	Message *chat.Message `json:"message"`
	Time    time.Time     `json:"time"`
	Route   string        `json:"route"`
	Runs    []runs.Result `json:"runs"`
	replies []string
}

// readHistory returns the messages that a route has taken since a time, oldest first.
func readHistory(db *store.DB, owner int64, since time.Time) (history []record, _ error) {
	me, err := inbox.Identity(db)
	if err != nil {
		return nil, err
	}
	rows, err := inbox.Find(db, inbox.Since(since), -1)
	for _, r := range slices.Backward(rows) {
		if err == nil && !r.Done.IsZero() && r.Route != "" {
			var past record
			if past, err = read(db, r, me, owner); past.Message != nil {
				history = append(history, past)
			}
		}
	}
	return history, err
}

// read puts a handled message together with its runs and replies. Those of its earlier rounds are left out.
func read(db *store.DB, r inbox.Record, me telegram.Identity, owner int64) (past record, err error) {
	past = record{Time: r.Received, Route: r.Route, replies: []string{}}
	if past.Message, err = inbox.Stored(db, r.ID, me, owner); past.Message == nil {
		return past, err
	}
	round := fmt.Sprintf("%d.%d.", r.ID, r.Round)
	ran, runsErr := runs.Of(db, r.ID)
	for _, run := range ran {
		var result runs.Result
		if strings.HasPrefix(run.Key, round) && run.Code != "aborted" && json.Unmarshal(run.Result, &result) == nil {
			past.Runs = append(past.Runs, result)
		}
	}
	said, saidErr := outbox.Said(db, r.ID, -1)
	// What was said during a run, such as a holding line, is left out too, since a replayed run is only its result.
	past.addReplies(slices.DeleteFunc(said, func(o outbox.Record) bool {
		return !strings.HasPrefix(o.Key, round) ||
			slices.ContainsFunc(ran, func(run runs.Record) bool { return !o.Created.Before(run.Queued) && o.Created.Before(run.Finished) })
	}))
	sent := outbox.Outbox{Config: outbox.Config{DB: db, Bot: r.Bot}}
	return past, errors.Join(runsErr, saidErr, sent.Relate(past.Message))
}

func (past *record) addReplies(said []outbox.Record) {
	var reaction []string
	for i, o := range said {
		switch {
		case o.Kind == "react":
			reaction = []string{o.Text}
		case i > 0 && o.Handle == said[i-1].Handle: // a further part of a long text
			past.replies[len(past.replies)-1] += "\n" + o.Text
		default:
			past.replies = append(past.replies, cmp.Or(o.FileName, o.Text))
		}
	}
	if len(past.replies) == 0 && len(past.Runs) == 0 {
		past.replies = append(past.replies, reaction...)
	}
}

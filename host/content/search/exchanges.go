package search

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
)

const runPrefix = "run:"

// runName pads the id, so that names sort as ids do.
func runName(id int64) string { return fmt.Sprintf("%s%09d", runPrefix, id) }

func runID(name string) (id int64) {
	_, _ = fmt.Sscanf(name, runPrefix+"%d", &id) // no run has the id 0
	return id
}

// updateExchanges indexes the runs that have answered since it last looked.
func (x *Index) updateExchanges() error {
	answers, err := runs.Answers(x.DB, x.lastRun)
	if err != nil {
		return err
	}
	old, err := x.known(runName(x.lastRun+1), runPrefix+"\xff")
	if err != nil {
		return err
	}
	var fresh []entry
	last, settled := x.lastRun, true
	for _, a := range answers {
		if settled = settled && !a.Finished.IsZero(); settled {
			last = a.ID
		}
		// A restored database may have given the same id to another run.
		if e := (entry{name: runName(a.ID), stamp: a.Finished.UnixMilli()}); old[e.name].stamp == e.stamp {
			delete(old, e.name)
		} else if !a.Finished.IsZero() {
			fresh = append(fresh, e)
		}
	}
	err = x.replace(old, fresh, func(e *entry) error {
		found, err := x.exchange(runID(e.name))
		if e.reader, e.body = found.user, found.Asked+"\n"+found.Text; found.pending {
			e.stamp, last = 0, min(last, runID(e.name)-1)
		}
		return err
	})
	if err == nil {
		x.lastRun = last
	}
	return err
}

// exchange is a run's answer, with what was asked.
type exchange struct {
	Hit
	user    int64 // whose it is, or 0 for nobody's
	pending bool  // its answer may yet be sent to a conversation
}

func (x *Index) exchange(id int64) (e exchange, err error) {
	a, err := runs.AnswerOf(x.DB, id)
	if err != nil || strings.TrimSpace(a.Text) == "" {
		return e, err
	}
	e.Hit = Hit{ID: runName(id), Kind: "conversation", Time: a.Finished, Text: a.Text, Conversation: a.Lane, Session: a.Session}
	// The event comes before its origin, since a handler's answer is stored no later than the mark that it is done.
	event, err := inbox.First(x.DB, inbox.ByID(a.Event))
	origin, noOrigin := outbox.OriginOf(x.DB, a.Event, "conversation")
	me, noIdentity := inbox.Identity(x.DB)
	m, noMessage := inbox.Stored(x.DB, a.Event, me, x.Owner())
	if err = cmp.Or(err, noOrigin, noIdentity, noMessage); err != nil {
		return e, err
	}
	thread := gjson.GetBytes(origin, "thread")
	e.Thread, e.Dir, e.Conversation = json.RawMessage(thread.Raw), thread.Get("dir").Str, cmp.Or(thread.Get("key").Str, a.Lane)
	if !thread.Exists() {
		e.Thread, e.pending = nil, event.ID != 0 && event.Done.IsZero()
	}
	switch {
	case m == nil && event.Chat > 0:
		e.user = event.Chat // a private chat has its user's id
	case m == nil:
		e.user = x.Owner()
	default:
		e.user, e.Asked = m.From.ID, m.Typed
		if m.Kind == "voice" && m.Forward == nil && len(m.Attachments) == 1 {
			heard, _ := x.Heard(m.Attachments[0])
			e.Asked = strings.TrimSpace(e.Asked + "\n" + heard)
		}
	}
	if !thread.Exists() && e.user != x.Owner() {
		e.user = 0 // a script's own run, whose answer that user may never have been meant to see
	}
	return e, nil
}

func (x *Index) openExchange(r Reader, id string) (Hit, error) {
	e, err := x.exchange(runID(id))
	if err != nil || e.user != r.User || e.user == 0 {
		return Hit{}, cmp.Or(err, gone(id))
	}
	e.Title = around(x.Redact(cmp.Or(e.Asked, e.Text)), 0)
	return e.Hit, nil
}

package runs

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/store"
)

// Answer is what a run said.
type Answer struct {
	ID, Event           int64
	Lane, Session, Text string
	Finished            time.Time // zero while it runs
}

// answering picks the runs that have answered, or still may. What a capture run says is in its note.
const answering = "profile != 'capture' AND (finished IS NULL OR code = '' AND result IS NOT NULL)"

// Answers lists the ID and Finished of the runs after an id that have an answer or are still going, oldest first.
func Answers(db *store.DB, after int64) ([]Answer, error) {
	const query = "SELECT id, finished FROM runs WHERE id > ? AND " + answering + " ORDER BY id"
	return store.List(db, query, store.Args{after}, func(a *Answer) []any { return []any{&a.ID, store.Time(&a.Finished)} })
}

// AnswerOf returns one run's answer, which has no text if there is none.
func AnswerOf(db *store.DB, id int64) (a Answer, err error) {
	const query = "SELECT id, event, lane, session, coalesce(CAST(result AS TEXT) ->> 'text', ''), finished FROM runs WHERE id = ? AND " + answering
	_, err = db.Get(query, store.Args{id}, &a.ID, &a.Event, &a.Lane, &a.Session, &a.Text, store.Time(&a.Finished))
	return a, err
}

// answersUpTo returns the latest answers of the session that answered an event, latest first, and none after that event's.
func answersUpTo(db *store.DB, event int64, limit int) ([]Answer, error) {
	const query = `SELECT event, CAST(result AS TEXT) ->> 'text', finished FROM runs WHERE event <= ?1 AND code = '' AND result IS NOT NULL
		AND session = (SELECT session FROM runs WHERE event = ?1 AND session != '' ORDER BY id DESC) ORDER BY id DESC LIMIT ?2`
	return store.List(db, query, store.Args{event, limit}, func(a *Answer) []any { return []any{&a.Event, &a.Text, store.Time(&a.Finished)} })
}

// maxExchanges is how much of a conversation another agent gets. With the limits on each text, that fits one tool's output.
const maxExchanges = 8

// Exchanges returns the conversation that answered an event, as far as that event, as quotes, oldest first.
func (r *Runs) Exchanges(event int64) (quotes []chat.Content, err error) {
	if event == 0 {
		return nil, nil
	}
	answers, err := answersUpTo(r.DB, event, maxExchanges)
	me, again := inbox.Identity(r.DB)
	for _, a := range slices.Backward(answers) {
		if asked, _ := inbox.Stored(r.DB, a.Event, me, 0); asked != nil { // retention may have taken it
			quotes = append(quotes, chat.Content{Time: asked.Time, Kind: "text", Quote: &chat.Quote{Text: fmt.Sprintf("%.1000s", asked.Text), From: asked.From.Name}})
		}
		quotes = append(quotes, chat.Content{Time: a.Finished, Kind: "text", Quote: &chat.Quote{Text: fmt.Sprintf("%.6000s", a.Text), Mine: true}})
	}
	return quotes, cmp.Or(err, again)
}

// handOver returns the end of a session that another engine has had, for the agent that takes over from it.
func (u *run) handOver(session string) []chat.Content {
	var event int64
	_ = u.DB.CatchUp() // on a failing disk, what is stored is the best there is
	// Another computer names its sessions itself, and must get no other conversation by that.
	const query = "SELECT event FROM runs WHERE session = ? AND (lane = ? OR ?) AND code = '' AND result IS NOT NULL ORDER BY id DESC"
	_, err := u.DB.Get(query, store.Args{session, u.Lane, u.t.computer == ""}, &event)
	quotes, again := u.Exchanges(event)
	if err = cmp.Or(err, again); err != nil {
		u.Log.Error("cannot read what a conversation had said, so its new engine lacks that", "error", err)
	}
	return quotes
}

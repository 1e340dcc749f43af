package runs

import (
	"time"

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

// AnswersUpTo returns the latest answers of the session that answered an event, latest first, and none after that event's.
func AnswersUpTo(db *store.DB, event int64, limit int) ([]Answer, error) {
	const query = `SELECT event, CAST(result AS TEXT) ->> 'text', finished FROM runs WHERE event <= ?1 AND code = '' AND result IS NOT NULL
		AND session = (SELECT session FROM runs WHERE event = ?1 AND session != '' ORDER BY id DESC) ORDER BY id DESC LIMIT ?2`
	return store.List(db, query, store.Args{event, limit}, func(a *Answer) []any { return []any{&a.Event, &a.Text, store.Time(&a.Finished)} })
}

// Package search finds words in the notes and in past conversations. Its index holds only words, and can be deleted at
// any time: what a hit shows is read from the note or the database. It works only when it is called.
package search

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"bridge/host/content/handout"
	"bridge/host/store"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
)

// The codes that this package's errors carry, for fault.Code.
const (
	BadWords = "bad_words"
	Gone     = "gone"
)

// maxRanked bounds the time of a search for very common words: of more matches, the latest are ranked.
const maxRanked = 5000

// Reader is who searches.
type Reader struct {
	User  int64                  // finds their own conversations, and nobody else's
	Notes func(file string) bool // whether they may read a note, given its real path; nil for no notes at all
}

// Hit is a note, or one exchange of a conversation.
type Hit struct {
	ID    string    `json:"id" doc:"What opens it."`
	Kind  string    `json:"kind" enum:"note,conversation" doc:"What it is."`
	Title string    `json:"title" doc:"A note's path in the notes folder, or the start of what was asked."`
	Time  time.Time `json:"time" doc:"When the note was changed, or the answer given."`
	Lines []string  `json:"lines,omitempty" doc:"Up to two lines that match, cut to 120 characters."`
	File  string    `json:"file,omitempty" doc:"A note's absolute path."`

	Conversation string          `json:"conversation,omitempty" doc:"The conversation's name."`
	Thread       json.RawMessage `json:"thread,omitempty" doc:"The bridge.Thread that the answer was sent with, if any."`
	Dir          string          `json:"dir,omitempty" doc:"The conversation's folder, unless it is the usual one."`
	Session      string          `json:"session,omitempty" doc:"The agent's session id."`

	Asked string `json:"asked,omitempty" doc:"Once opened, the user's own words."`
	Text  string `json:"text,omitempty" doc:"Once opened, the whole note or answer."`
}

// Results are one page of hits.
type Results struct {
	Hits    []Hit  `json:"hits" doc:"Best first."`
	More    bool   `json:"more,omitempty" doc:"Further hits follow these."`
	NoNotes string `json:"no_notes,omitempty" doc:"Why the notes could not be searched."`
}

// Find returns the hits that hold all the words of text, less the first skip. It first brings the index up to date,
// which goes on if ctx ends.
func (x *Index) Find(ctx context.Context, r Reader, text string, skip, limit int) (Results, error) {
	q, err := parse(text)
	if err != nil {
		return Results{}, err
	}
	results, err := backoff.Await(ctx, func() (results Results, err error) {
		err = x.use(func() (err error) {
			results, err = x.find(ctx, r, q, skip, limit)
			return err
		})
		return results, err
	})
	return results, cmp.Or(context.Cause(ctx), err)
}

func (x *Index) find(ctx context.Context, r Reader, q query, skip, limit int) (results Results, err error) {
	if err := x.updateExchanges(); err != nil {
		return results, err
	}
	var away error
	if r.Notes != nil {
		if away = x.CheckNotes(); away != nil {
			r.Notes = nil
		} else if err := x.updateNotes(); err != nil {
			return results, err
		}
	}
	if results, err = x.page(ctx, r, q, skip, limit); away != nil {
		results.NoNotes = away.Error()
	}
	return results, err
}

// tiers returns the matches to try in SQLite's syntax, best first: in the title, anywhere, and as the starts of words.
// A folded phrase has no character that could end its quotation.
func (x *Index) tiers(q query) ([]string, error) {
	const count = "SELECT count(*) FROM (SELECT 1 FROM search_words WHERE search_words MATCH ? LIMIT ?)"
	var whole, starts string
	for _, phrase := range q.phrases {
		whole, starts = whole+` "`+phrase+`"`, starts+` "`+phrase+`"`
		// Merging all the words that start like a very common one, such as "the", takes long and adds only noise.
		last, matches := phrase[strings.LastIndex(phrase, " ")+1:], 0
		if _, err := x.db.Get(count, store.Args{`"` + last + `"`, maxRanked}, &matches); err != nil {
			return nil, err
		} else if len(last) >= minPrefix && matches < maxRanked {
			starts += "*"
		}
	}
	return slices.Compact([]string{"title: (" + whole + ")", whole, starts}), nil
}

func (x *Index) page(ctx context.Context, r Reader, q query, skip, limit int) (Results, error) {
	const ranked = `SELECT name FROM (SELECT id, name, bm25(search_words, 5, 1) AS score
		FROM search_words CROSS JOIN search_entries ON id = search_words.rowid
		WHERE search_words MATCH ? AND reader IN (?, ?) ORDER BY search_words.rowid DESC LIMIT ?) ORDER BY score, id DESC`
	results, seen, guard := Results{Hits: []Hit{}}, map[string]bool{}, handout.NewGuard(x.Paths)
	also := r.User
	if r.Notes != nil {
		also = ofNotes
	}
	tiers, err := x.tiers(q)
	for _, tier := range tiers {
		if ctx.Err() != nil {
			break
		}
		ids, err := store.Column[string](x.db, ranked, tier, r.User, also, maxRanked)
		if err != nil {
			return results, err
		}
		for _, id := range ids {
			if seen[id] {
				continue
			}
			seen[id] = true
			hit, err := x.open(r, guard, id)
			if err != nil && hit.ID == "" {
				continue
			} else if skip--; skip >= 0 {
				continue
			} else if results.More = len(results.Hits) == limit; results.More {
				return results, nil
			}
			hit.Lines, hit.Text, hit.Asked = q.lines(hit.Asked+"\n"+hit.Text), "", ""
			results.Hits = append(results.Hits, hit)
		}
	}
	return results, err
}

// Open returns a hit with its whole text. The code is Gone also for what the reader may not see.
func (x *Index) Open(r Reader, id string) (Hit, error) {
	return x.open(r, handout.NewGuard(x.Paths), id)
}

// open returns a hit beside the error if only its text cannot be read.
func (x *Index) open(r Reader, guard handout.Guard, id string) (hit Hit, err error) {
	if name, ok := strings.CutPrefix(id, notePrefix); ok {
		hit, err = x.openNote(r, guard, name)
	} else {
		hit, err = x.openExchange(r, id)
	}
	hit.Text, hit.Asked = x.Redact(hit.Text), x.Redact(hit.Asked)
	return hit, err
}

func gone(id string) error { return fault.New(Gone, "%.200q is not there, or not yours to read", id) }

// Package replay runs stored messages through the scripts on disk, and finds where the outcome would differ.
// The database is only read, and the scripts meet the doubles of the tests, so nothing has an effect.
package replay

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"bridge/host/config"
	"bridge/host/script/api"
	"bridge/host/script/loader"
	"bridge/host/script/luatest"
	"bridge/host/store"
)

const (
	module = "stdlib.testing.replay"
	// batch keeps one Lua state well within its budget of steps.
	batch = 500
)

// Outcome is what became of a message.
type Outcome struct {
	Route   string   `json:"route"`
	Replies []string `json:"replies"` // texts, names of files, and reactions where there is nothing else
}

// Difference is a message whose outcome would not be the same.
type Difference struct {
	ID   int64     `json:"id"`
	Time time.Time `json:"time"`
	Text string    `json:"text"`
	Was  Outcome   `json:"was"`
	Now  Outcome   `json:"now"`
	// DependsOn names the host functions whose answers at the time are not stored, and may be the whole cause.
	DependsOn []string `json:"depends_on,omitempty"`
}

// Report is the result of a replay.
type Report struct {
	Messages    int          `json:"messages"`
	Differences []Difference `json:"differences"`
}

// replayed is what the Lua side found.
type replayed struct {
	Outcome
	Waiting bool     `json:"waiting"`  // its handler stopped to wait, so more may follow
	ToMatch []string `json:"to_match"` // what the recorded route's test asked of the outside world
	ToReply []string `json:"to_reply"` // what the whole handler did
}

// Run replays the messages that were received since a time.
func Run(ctx context.Context, cfg *config.Config, db *store.DB, since time.Time) (Report, error) {
	report := Report{Differences: []Difference{}}
	base, err := luatest.Compile(nil)
	if err != nil {
		return report, err
	}
	scripts, err := luatest.Load(ctx, base, os.DirFS(cfg.Lua), nil)
	if err != nil {
		return report, fmt.Errorf("the scripts do not load: %w", err)
	}
	home, err := luatest.NewHome()
	if err != nil {
		return report, err
	}
	defer home.Close()
	history, err := readHistory(db, cfg.OwnerID, since)
	if err != nil {
		return report, err
	}
	stored, err := storedValues(db)
	for some := range slices.Chunk(history, batch) {
		if err == nil {
			err = report.add(ctx, scripts, home, some, map[string]any{"owner": cfg.OwnerID, "home": cfg.ChatID, "store": stored})
		}
	}
	return report, err
}

func storedValues(db *store.DB) (map[string]json.RawMessage, error) {
	keys, err := api.ScriptValues.Keys(db, "")
	values := map[string]json.RawMessage{}
	for i := 0; err == nil && i < len(keys); i++ {
		var value json.RawMessage
		_, err = api.ScriptValues.Get(db, keys[i], &value)
		values[keys[i]] = value
	}
	return values, err
}

func (r *Report) add(ctx context.Context, scripts *loader.Generation, home *luatest.Home, history []record, setting any) error {
	w, err := luatest.NewWorld(ctx, scripts, scripts.Set, home)
	if err != nil {
		return err
	}
	defer w.Close()
	w.DefaultZone = time.Local
	if err := w.Call(module, "open", nil, setting); err != nil {
		return err
	}
	for _, past := range history {
		var now replayed
		if w.Play(func() { err = w.Call(module, "message", &now, past) }); err != nil {
			return fmt.Errorf("replaying message %d: %w", past.Message.ID, err)
		}
		r.Messages++
		r.compare(past, now)
	}
	return nil
}

func (r *Report) compare(past record, now replayed) {
	was := Outcome{Route: past.Route, Replies: past.replies}
	comparable := was.Replies
	if now.Waiting {
		comparable = comparable[:min(len(comparable), len(now.Replies))]
	}
	for i, reply := range now.Replies {
		now.Replies[i] = config.Redact(reply)
	}
	d := Difference{ID: past.Message.ID, Time: past.Time, Text: config.Redact(past.Message.Text), Was: was, Now: now.Outcome}
	switch {
	case was.Route != now.Route:
		d.DependsOn = now.ToMatch
	case !slices.Equal(comparable, now.Replies):
		d.DependsOn = now.ToReply
	default:
		return
	}
	r.Differences = append(r.Differences, d)
}

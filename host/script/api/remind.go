package api

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/store"
)

// RemindRequest is one use of `bridge remind`. The scripts serve it, so that it reads times as the chat does.
type RemindRequest struct {
	ID      string   `json:"id" doc:"What schedule.report takes, and the id for a new reminder."`
	Args    []string `json:"args" tool:"" doc:"The time and the text of a reminder to set. Without any, it lists or cancels."`
	Cancel  string   `json:"cancel,omitempty" tool:"" doc:"The id of a reminder to cancel."`
	Run     bool     `json:"run,omitempty" tool:"" doc:"The text is a prompt to run at a time that repeats, which the owner must confirm."`
	Offset  int      `json:"offset,omitempty" doc:"How many reminders a list passes over."`
	FromRun bool     `json:"from_run,omitempty" doc:"An agent asks, and may reach only this event's chat."`
}

// RemindResult is what came of a RemindRequest.
type RemindResult struct {
	Reminders []Reminder `json:"reminders" doc:"What was set, listed or cancelled, or each thing that an ambiguous time can mean."`
	Total     int        `json:"total,omitempty" doc:"How many a list has, of which this may be one page."`
	Proposed  bool       `json:"proposed,omitempty" doc:"Nothing is set until a button in the chat confirms it."`
	Problem   string     `json:"problem,omitempty" enum:"no_time,ambiguous,past,invalid,too_far,repeats,too_long,no_project,owner_only,full,not_found" doc:"Why nothing was done."`
}

// Reminder is a reminder as the command line shows it.
type Reminder struct {
	ID   string    `json:"id,omitempty" doc:"Its id, if it is set."`
	At   time.Time `json:"at" doc:"When it rings."`
	When string    `json:"when" doc:"That time in words, with the zone."`
	Text string    `json:"text" doc:"What it is about."`

	Repeats string `json:"repeats,omitempty" doc:"When it repeats, as that was asked for."`
	Paused  bool   `json:"paused,omitempty" doc:"It repeats, but is paused."`
}

// Remind posts a request as the remind event and waits for the scripts' result. The event's place is the owner's chat,
// or that of the run that asks.
func (s *Services) Remind(ctx context.Context, run *runs.Active, request RemindRequest) (RemindResult, error) {
	request.ID, request.FromRun = strings.ToLower(rand.Text()[:8]), run != nil
	event := inbox.Event{Name: remindEvent, From: inbox.Owner, Data: request}
	if run != nil {
		event.Place, event.From = run.Place, run.From
		run.Job.Made(inbox.Made{Kind: madeTimer, Key: request.ID})
	}
	var result RemindResult
	if s.Questions.Ask(ctx, request.ID, event, request.ID, &result) != nil {
		return result, errors.New("the scripts did not serve the request: see `bridge logs`")
	}
	return result, nil
}

func reportReminders(c call, a struct {
	ID     string       `json:"id" doc:"The request's id."`
	Result RemindResult `json:"result" doc:"What came of it."`
}) (none, error) {
	_ = c.Questions.Answer(c.Job, a.ID, store.Encode(a.Result), false) // the command may have gone
	return none{}, nil
}

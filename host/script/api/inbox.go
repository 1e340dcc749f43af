package api

import (
	"encoding/json"

	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/content/capture"
	"bridge/host/script"
)

var inboxModule = module("inbox",
	"The stored messages and events.",
	declare("retry", script.Effect, "Handles a finished message or event again, behind those that are waiting.\n\n"+
		"The code is gone when it is no longer stored, or not finished, and superseded for an edit that has been edited again.",
		func(c call, a struct {
			ID    int64  `json:"id" doc:"The message's id."`
			Route string `json:"route,omitempty" doc:"The route that must take it."`
		}) (none, error) {
			return none{}, c.Inbox.Retry(c.Job, a.ID, a.Route)
		}).AtMost(maxMessages),
	// Not Waits: what was sent after a stop must not be answered before it.
	declare("stop", script.Effect, "Ends the earlier handlers of this event's chat or topic, and drops what runaway "+
		"ones have yet to send.\n\nReturns how many there were.\n\n"+
		"A handler gets two seconds from its start to finish by itself, and one that is in a run is left to agent.stop.",
		func(c call, a everywhereArg) (int, error) {
			return c.Inbox.Halt(c.Job.AsStop(a.Everywhere))(), nil
		}),
	declare("take_back", script.Effect, "For an edited message, takes back the notes, directives and timers "+
		"that its earlier versions made.\n\nReturns what it found.\n\n"+
		"A note that has been changed since stays, and so does a timer that was given an id.", takeBack),
	declare("claim", script.Effect, "Claims the forwards that follow this typed message within a second.\n\n"+
		"Each then has the data as its lead.", func(c call, a struct {
		Data json.RawMessage `json:"data" doc:"Plain data."`
	}) (none, error) {
		c.Job.Claim(a.Data)
		return none{}, nil
	}),
	declare("note", script.Effect, "Records how this event was routed. The router does this.", note),
	declare("refused", script.Effect, "Records that a filter has refused this event's run, for its receipt.",
		func(c call, _ none) (none, error) {
			c.Job.Outcome = runs.CodeRefused
			return none{}, nil
		}),
	declare("said", script.Effect, "Counts this handler's messages, edits and reactions.\n\nReturns the number so far.",
		func(c call, _ none) (int, error) { return c.Job.Said(), nil }),
)

func note(c call, a struct {
	Route string `json:"route" doc:"The route's name."`
	Why   string `json:"why,omitempty" doc:"What made it match."`
}) (none, error) {
	c.Job.Route, c.Job.Why = a.Route, a.Why
	return none{}, nil
}

type everywhereArg struct {
	Everywhere bool `json:"everywhere,omitempty" doc:"Also end those of every other place. Only the owner ends other people's."`
}

// The kinds of inbox.Made, besides capture.MadeNote.
const madeTimer, madeDirective = "timer", "directive"

type takenBack struct {
	Versions []int64 `json:"versions" doc:"The ids of the earlier versions."`
	Count    int     `json:"count" doc:"How many things it took back."`
}

func takeBack(c call, _ none) (taken takenBack, err error) {
	taken.Versions, err = c.Job.TakeBack(func(made inbox.Made) (err error) {
		var found bool
		switch made.Kind {
		case madeTimer:
			found, err = c.Schedule.Cancel(made.Key)
		case madeDirective:
			found, err = c.Directives.Withdraw(c.Ctx, made.Key)
		case capture.MadeNote:
			found, err = c.Capture.Notes().TakeBack(c.Ctx, made.Path, made.Key)
		}
		if found {
			taken.Count++
		}
		return err
	})
	return taken, err
}

package api

import (
	"bridge/host/inbox"
	"bridge/host/script"
)

func inboxModule() script.Module {
	return script.Module{
		Name: "inbox",
		Doc:  "The stored messages and events.",
		Funcs: []script.Func{
			script.Declare("retry", script.Effect, "Handles a finished message or event again, behind those that are waiting.\n\n"+
				"The code is gone when it is no longer stored, or not finished.", retry).AtMost(maxMessages),
			// Not Waits: what was sent after a stop must not be answered before it.
			script.Declare("stop", script.Effect, "Ends the earlier handlers of this event's chat or topic, and drops what runaway "+
				"ones have yet to send.\n\nReturns how many there were.\n\n"+
				"A handler gets two seconds from its start to finish by itself, and one that is in a run is left to agent.stop.",
				func(c *script.Call, a everywhereArg) (int, error) {
					e := env(c)
					return e.Inbox.Halt(e.Job.AsStop(a.Everywhere))(), nil
				}),
			script.Declare("note", script.Effect, "Records how this event was routed. The router does this.", note),
			script.Declare("said", script.Effect, "Counts this handler's messages, edits and reactions.\n\nReturns the number so far.",
				func(c *script.Call, _ none) (int, error) { return env(c).Job.Said(), nil }),
		},
	}
}

func retry(c *script.Call, a struct {
	ID    int64  `json:"id" doc:"The message's id."`
	Route string `json:"route,omitempty" doc:"The route that must take it."`
}) (none, error) {
	e := env(c)
	return none{}, withCode(e.Inbox.Retry(e.Job, a.ID, a.Route), inbox.ErrNotRetriable, "gone")
}

func note(c *script.Call, a struct {
	Route string `json:"route" doc:"The route's name."`
	Why   string `json:"why,omitempty" doc:"What made it match."`
}) (none, error) {
	job := env(c).Job
	job.Route, job.Why = a.Route, a.Why
	return none{}, nil
}

type everywhereArg struct {
	Everywhere bool `json:"everywhere,omitempty" doc:"Also end those of every other place. Only the owner ends other people's."`
}

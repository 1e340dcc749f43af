package api

import (
	"bridge/host/chat"
	"bridge/host/chat/access"
	"bridge/host/script"
	"bridge/host/sessions"
)

type sessionName struct {
	Name string `json:"name" doc:"The session's name, in any case of letters."`
}

var sessionsModule = module("sessions",
	"Agents and scripts that use `bridge notify`, `ask` and `listen`. What a handler gives them is stored with "+
		"its other work, and reaches them when it next waits or ends.",
	declare("list", script.Effect, "Lists the live sessions.\n\nReturns them in order of name.",
		func(c call, _ none) ([]sessions.Session, error) {
			if !c.Job.May(access.Sessions) {
				return []sessions.Session{}, nil
			}
			return c.Sessions.List(), nil
		}),
	declare("find", script.Effect, "Finds a session, live or not.\n\nReturns it, or nil.",
		func(c call, a sessionName) (*sessions.Session, error) {
			return c.Sessions.Find(a.Name), nil
		}),
	declare("question", script.Effect, "Finds a session's question.\n\nReturns it while it is open, or else nil.",
		func(c call, a struct {
			ID string `json:"id" doc:"The question's id."`
		}) (*sessions.Asked, error) {
			return c.Sessions.Question(a.ID), nil
		}),
	declare("posed", script.Effect, "Records the message that puts a question, which then can be answered.\n\n"+
		"The code is closed when the session no longer waits.",
		func(c call, a struct {
			ID   string `json:"id" doc:"The question's id."`
			Sent int64  `json:"sent" doc:"What chat.send returned."`
		}) (none, error) {
			return none{}, c.Sessions.Posed(c.Job, a.ID, a.Sent)
		}),
	declare("answer", script.Effect, "Answers a question with the message or press that is being handled.\n\n"+
		"The code is closed, early for a message older than the question, or inexact unless the owner typed its exact "+
		"phrase. These checks read what Telegram sent, so no script can waive them.",
		func(c call, a struct {
			ID   string `json:"id" doc:"The question's id."`
			Text string `json:"text" doc:"What the session's ask prints."`
		}) (none, error) {
			return none{}, c.Sessions.Answer(c.Job, a.ID, a.Text)
		}),
	declare("deliver", script.Effect, "Keeps this message for a session until one of its listens has printed it.\n\n"+
		"A session gets each message once. The code is unknown, or full when 1000 are kept.",
		func(c call, a struct {
			Name string `json:"name" doc:"The session's name."`
			Text string `json:"text" doc:"What the session's listen prints."`
		}) (none, error) {
			return none{}, c.Sessions.Deliver(c.Job, a.Name, a.Text)
		}),
	declare("withdraw", script.Effect, "Takes back a message that is kept for a session.\n\n"+
		"Returns false if a listen has had it.",
		func(c call, a struct {
			Name string `json:"name" doc:"The session's name."`
			ID   int64  `json:"id" doc:"The message's id."`
		}) (bool, error) {
			return c.Sessions.Withdraw(c.Job, a.Name, a.ID)
		}),
	declare("original", script.Effect, "Looks for an earlier version of this message among those kept for sessions.\n\n"+
		"Returns it, or nil.", sessionOriginal),
	declare("hold", script.Effect, "Keeps later messages from reaching a session until this handler ends.\n\n"+
		"Call it before waiting for something that goes into sessions.deliver.",
		func(c call, a sessionName) (none, error) {
			return none{}, c.Sessions.Hold(c.Job, a.Name)
		}),
	declare("download", script.Waits, "Saves an attachment where a session can read it.\n\nReturns its path.\n\n"+
		"The code is too_big past Telegram's limit of 20 MB.",
		func(c call, a struct {
			File chat.Attachment `json:"file" doc:"One of a message's attachments."`
		}) (string, error) {
			return c.Download(c.Ctx, a.File, sessions.Attachments(c.Config.Paths, c.Job.ID))
		}),
	declare("stop", script.Effect, "Ends a session's present asks and listens with exit code 4.\n\n"+
		"Returns what it ended. It has no effect on a later wait.",
		func(c call, a sessionName) (sessions.Stopped, error) {
			return c.Sessions.Stop(c.Job, a.Name)
		}),
)

func sessionOriginal(c call, _ none) (*sessions.Kept, error) {
	if c.Job.Message == nil {
		return nil, nil
	}
	return c.Sessions.Original(c.Job.Message)
}

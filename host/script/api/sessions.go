package api

import (
	"path/filepath"
	"strconv"

	"bridge/host/chat"
	"bridge/host/chat/access"
	"bridge/host/script"
	"bridge/host/sessions"
)

func sessionEvents() []Event {
	return []Event{
		event[sessions.Noticed](sessions.NoticeEvent, "SessionNotice", "`bridge notify` has a message for the chat."),
		event[sessions.Asked](sessions.QuestionEvent, "SessionQuestion", "`bridge ask` has a question for the chat."),
		event[sessions.Ended](sessions.EndedEvent, "SessionQuestionEnded", "A session no longer waits on a question that was sent."),
		event[sessions.Session](sessions.JoinedEvent, "Session", "A session has become live beside one other."),
	}
}

type sessionName struct {
	Name string `json:"name" doc:"The session's name, in any case of letters."`
}

func sessionModules() []script.Module {
	return []script.Module{ownersOnly(access.Sessions, script.Module{
		Name: "sessions",
		Doc: "Agents and scripts that use `bridge notify`, `ask` and `listen`. What a handler gives them is stored with " +
			"its other work, and reaches them when it next waits or ends.",
		Funcs: []script.Func{
			script.Declare("list", script.Effect, "Lists the live sessions.\n\nReturns them in order of name.",
				func(c *script.Call, _ none) ([]sessions.Session, error) {
					if !env(c).Job.May(access.Sessions) {
						return []sessions.Session{}, nil
					}
					return env(c).Sessions.List(), nil
				}),
			script.Declare("find", script.Effect, "Finds a session, live or not.\n\nReturns it, or nil.",
				func(c *script.Call, a sessionName) (*sessions.Session, error) {
					return env(c).Sessions.Find(a.Name), nil
				}),
			script.Declare("question", script.Effect, "Finds a session's question.\n\nReturns it while it is open, or else nil.",
				sessionQuestion),
			script.Declare("posed", script.Effect, "Records the message that puts a question, which then can be answered.\n\n"+
				"The code is closed when the session no longer waits.", sessionPosed),
			script.Declare("answer", script.Effect, "Answers a question with the message or press that is being handled.\n\n"+
				"The code is closed, early for a message older than the question, or inexact unless the owner typed its exact "+
				"phrase. These checks read what Telegram sent, so no script can waive them.",
				sessionAnswer),
			script.Declare("deliver", script.Effect, "Keeps this message for a session until one of its listens has printed it.\n\n"+
				"A session gets each message once. The code is unknown, or full when 1000 are kept.", sessionDeliver),
			script.Declare("withdraw", script.Effect, "Takes back a message that is kept for a session.\n\n"+
				"Returns false if a listen has had it.", sessionWithdraw),
			script.Declare("original", script.Effect, "Looks for an earlier version of this message among those kept for sessions.\n\n"+
				"Returns it, or nil.", sessionOriginal),
			script.Declare("hold", script.Effect, "Keeps later messages from reaching a session until this handler ends.\n\n"+
				"Call it before waiting for something that goes into sessions.deliver.",
				func(c *script.Call, a sessionName) (none, error) {
					return none{}, env(c).Sessions.Hold(env(c).Job, a.Name)
				}),
			script.Declare("download", script.Waits, "Saves an attachment where a session can read it.\n\nReturns its path.\n\n"+
				"The code is too_big past Telegram's limit of 20 MB.", sessionDownload),
			script.Declare("stop", script.Effect, "Ends a session's present asks and listens with exit code 4.\n\n"+
				"Returns what it ended. It has no effect on a later wait.",
				func(c *script.Call, a sessionName) (sessions.Stopped, error) {
					return env(c).Sessions.Stop(env(c).Job, a.Name)
				}),
		},
	}, "list", "question", "answer")}
}

func sessionQuestion(c *script.Call, a struct {
	ID string `json:"id" doc:"The question's id."`
}) (*sessions.Asked, error) {
	return env(c).Sessions.Question(a.ID), nil
}

func sessionPosed(c *script.Call, a struct {
	ID   string `json:"id" doc:"The question's id."`
	Sent int64  `json:"sent" doc:"What chat.send returned."`
}) (none, error) {
	return none{}, env(c).Sessions.Posed(env(c).Job, a.ID, a.Sent)
}

func sessionAnswer(c *script.Call, a struct {
	ID   string `json:"id" doc:"The question's id."`
	Text string `json:"text" doc:"What the session's ask prints."`
}) (none, error) {
	return none{}, env(c).Sessions.Answer(env(c).Job, a.ID, a.Text)
}

func sessionDeliver(c *script.Call, a struct {
	Name string `json:"name" doc:"The session's name."`
	Text string `json:"text" doc:"What the session's listen prints."`
}) (none, error) {
	return none{}, env(c).Sessions.Deliver(env(c).Job, a.Name, a.Text)
}

func sessionWithdraw(c *script.Call, a struct {
	Name string `json:"name" doc:"The session's name."`
	ID   int64  `json:"id" doc:"The message's id."`
}) (bool, error) {
	return env(c).Sessions.Withdraw(env(c).Job, a.Name, a.ID)
}

func sessionOriginal(c *script.Call, _ none) (*sessions.Kept, error) {
	e := env(c)
	if e.Job.Message == nil {
		return nil, nil
	}
	return e.Sessions.Original(e.Job.Message)
}

func sessionDownload(c *script.Call, a struct {
	File chat.Attachment `json:"file" doc:"One of a message's attachments."`
}) (string, error) {
	e := env(c)
	return e.Download(c.Ctx, a.File, filepath.Join(e.Config.Media, "sessions", strconv.FormatInt(e.Job.ID, 10)))
}

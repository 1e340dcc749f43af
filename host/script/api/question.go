package api

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"bridge/host/agent"
	"bridge/host/chat/questions"
	"bridge/host/script"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
	"bridge/host/sys/wake"
)

// awaited is a question that this handler has put, and how many of its answers it has had.
type awaited struct {
	key  string
	seen int
}

// ask puts a question by calling send, unless this handling had put it before a restart.
func (e *Env) ask(text string, send func() (int64, error)) (id int64, err error) {
	key := e.Job.RowKey("question " + text)
	if id = e.Questions.Get(key).Sent; id == 0 {
		if id, err = send(); err != nil {
			return 0, err
		}
	}
	e.Job.Defer(e.Questions.Put(questions.Question{Key: key, Event: e.Job.ID, Sent: id, Awaited: true}, wake.New()), nil)
	if e.asked == nil {
		e.asked = map[int64]*awaited{}
	}
	e.asked[id] = &awaited{key: key}
	return id, nil
}

// awaitedAs returns the key of the question that a handler has put with a message, or "".
func (e *Env) awaitedAs(id int64) string {
	return append(e.Questions.Find(func(q questions.Question) bool { return q.Awaited && q.Sent == id }), "")[0]
}

func questionFuncs() []script.Func {
	return []script.Func{
		script.Declare("wait", script.Waits, "Waits for the answer to a message that this handler sent with await.\n\n"+
			"Returns the value given to chat.answer. The code is timeout, or withdrawn when an agent no longer needs it.\n\n"+
			"After a restart the handler runs again and finds its question still open, with the answers that it has had. "+
			"bridge.ask does all of this for the usual kinds of question.", wait),
		script.Declare("answer", script.Effect, "Hands a value to the handler that waits on a message.\n\n"+
			"Returns whether one was waiting. The code is answered if it has had its answer and is still at work.", answer),
		script.Declare("is_open", script.Effect, "Tells whether a handler waits on a message.\n\nReturns true if so.",
			func(c *script.Call, a struct {
				ID int64 `json:"id" doc:"The message's id."`
			}) (bool, error) {
				return env(c).Questions.Get(env(c).awaitedAs(a.ID)).IsOpen(), nil
			}),
		script.Declare("open_questions", script.Effect, "Counts the messages that handlers wait on.\n\nReturns the number.",
			func(c *script.Call, _ none) (int, error) {
				return len(env(c).Questions.Find(func(q questions.Question) bool { return q.Awaited && q.IsOpen() })), nil
			}),
	}
}

func wait(c *script.Call, a struct {
	ID      int64           `json:"id" doc:"What chat.send returned."`
	Timeout script.Duration `json:"timeout" doc:"How long to wait."`
}) (json.RawMessage, error) {
	e := env(c)
	q := e.asked[a.ID]
	if q == nil {
		return nil, script.Misuse("id must be that of a message which this handler sent with await = true")
	}
	if e.scope != nil && e.scope.Err() == nil {
		defer e.Job.Shelter()() // it is someone else's question, and ends when they no longer need it
	}
	ctx, cancel := context.WithCancelCause(cmp.Or(e.scope, c.Ctx))
	defer cancel(nil)
	defer backoff.AfterFunc(time.Duration(a.Timeout), func() { cancel(fault.New(questions.Timeout, "nobody answered in time")) }).Stop()
	value, err := e.Questions.Wait(ctx, q.key, q.seen)
	if q.seen++; e.Job.Interrupted() {
		return nil, err
	} else if fault.Code(err) == questions.Refused {
		err = fault.New(questions.Withdrawn, "Telegram refused the question")
	}
	return value, cmp.Or(e.Questions.Take(q.key, q.seen), err)
}

func answer(c *script.Call, a struct {
	ID    int64           `json:"id" doc:"The message's id."`
	Value json.RawMessage `json:"value" doc:"Plain data for chat.wait to return."`
	More  bool            `json:"more,omitempty" doc:"Leave the message open for further answers."`
}) (bool, error) {
	e := env(c)
	err := e.Questions.Answer(e.Job, e.awaitedAs(a.ID), a.Value, a.More)
	if fault.Code(err) == questions.Answered {
		return false, err
	}
	return err == nil, nil
}

func decide(c *script.Call, a struct {
	ID     string          `json:"id" doc:"The id in the event's data."`
	Decide script.Callback `json:"decide" lua:"fun(request: bridge.AgentRequest): bridge.AgentDecision?" doc:"Gets what is asked."`
}) (none, error) {
	e := env(c)
	return none{}, e.Questions.Decide(e.Job, a.ID, func(ctx context.Context, about json.RawMessage) (json.RawMessage, error) {
		var request agent.Request
		var decision *agent.Decision
		if err := cmp.Or(json.Unmarshal(about, &request), e.callWithin(ctx, a.Decide, &decision, &request)); err != nil || decision == nil {
			return nil, err
		}
		return json.Marshal(decision)
	})
}

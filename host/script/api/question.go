package api

import (
	"cmp"
	"context"
	"encoding/json"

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

func wait(c call, a struct {
	ID      int64           `json:"id" doc:"What chat.send returned."`
	Timeout script.Duration `json:"timeout" doc:"How long to wait."`
}) (json.RawMessage, error) {
	q := c.asked[a.ID]
	if q == nil {
		return nil, script.Misuse("id must be that of a message which this handler sent with await = true")
	}
	if c.scope != nil && c.scope.Err() == nil {
		defer c.Job.Shelter()() // it is someone else's question, and ends when they no longer need it
	}
	ctx, cancel := context.WithCancelCause(cmp.Or(c.scope, c.Ctx))
	defer cancel(nil)
	defer backoff.AfterFunc(a.Timeout, func() { cancel(fault.New(questions.Timeout, "nobody answered in time")) }).Stop()
	value, err := c.Questions.Wait(ctx, q.key, q.seen)
	if q.seen++; c.Job.Interrupted() {
		<-c.Ctx.Done() // or the script would go on for a moment, as if the question were withdrawn
		return nil, err
	} else if fault.Code(err) == questions.Refused {
		err = fault.New(questions.Withdrawn, "Telegram refused the question")
	}
	return value, cmp.Or(c.Questions.Take(q.key, q.seen), err)
}

func answer(c call, a struct {
	ID    int64           `json:"id" doc:"The message's id."`
	Value json.RawMessage `json:"value" doc:"Plain data for chat.wait to return."`
	More  bool            `json:"more,omitempty" doc:"Leave the message open for further answers."`
}) (bool, error) {
	err := c.Questions.Answer(c.Job, c.awaitedAs(a.ID), a.Value, a.More)
	if fault.Code(err) == questions.Answered || err != nil && c.Questions.Repeats(a.ID, a.Value) {
		return false, fault.New(questions.Answered, "the question has its answer")
	}
	return err == nil, nil
}

func decide(c call, a struct {
	ID     string          `json:"id" doc:"The id in the event's data."`
	Decide script.Callback `json:"decide" lua:"fun(request: bridge.AgentRequest): bridge.AgentDecision?" doc:"Gets what is asked."`
}) (none, error) {
	return none{}, c.Questions.Decide(c.Job, a.ID, func(ctx context.Context, about json.RawMessage) (json.RawMessage, error) {
		var request agent.Request
		var decision *agent.Decision
		if err := cmp.Or(json.Unmarshal(about, &request), c.callWithin(ctx, a.Decide, &decision, &request)); err != nil || decision == nil {
			return nil, err
		}
		return json.Marshal(decision)
	})
}

package api

import (
	"encoding/json"
	"sync"
	"time"

	"bridge/host/backoff"
	"bridge/host/script"
)

// Questions connects handlers that wait on a message with those that hear its answer. The zero value is ready.
// A question lives as long as its handler, which asks again if it is run again after a crash.
type Questions struct {
	mu   sync.Mutex
	open map[int64]*question
}

type question struct {
	answers  chan json.RawMessage
	answered bool // guarded by Questions.mu
}

func (q *question) isOpen() bool { return q != nil && !q.answered }

func (e *Env) ask(id int64) {
	q := &question{answers: make(chan json.RawMessage, 64)}
	if e.asked == nil {
		e.asked = map[int64]*question{}
	}
	e.asked[id] = q
	e.Questions.mu.Lock()
	defer e.Questions.mu.Unlock()
	if e.Questions.open == nil {
		e.Questions.open = map[int64]*question{}
	}
	e.Questions.open[id] = q
}

func (qs *Questions) close(id int64) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	delete(qs.open, id)
}

func questionFuncs() []script.Func {
	return []script.Func{
		script.Declare("wait", script.Waits, "Waits for the answer to a message that this handler sent with await.\n\n"+
			"Returns the value given to chat.answer. The code is timeout, or withdrawn when an agent no longer needs it.\n\n"+
			"bridge.ask does all of this for the usual kinds of question.", wait),
		script.Declare("answer", script.Effect, "Hands a value to the handler that waits on a message.\n\n"+
			"Returns whether one was waiting. The code is answered if it has had its answer and is still at work.", answer),
		script.Declare("is_open", script.Effect, "Tells whether a handler waits on a message.\n\nReturns true if so.", isOpen),
		script.Declare("open_questions", script.Effect, "Counts the messages that handlers wait on.\n\nReturns the number.",
			func(c *script.Call, _ none) (int, error) {
				qs := &env(c).Questions
				qs.mu.Lock()
				defer qs.mu.Unlock()
				count := 0
				for _, q := range qs.open {
					if q.isOpen() {
						count++
					}
				}
				return count, nil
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
	ctx := c.Ctx
	if e.scope != nil {
		ctx = e.scope
	}
	var err error
	timeout := backoff.NewTimer(time.Duration(a.Timeout))
	defer timeout.Stop()
	select {
	case value := <-q.answers:
		return value, nil
	case <-timeout.C:
		err = script.Fail("timeout", "nobody answered in time")
	case <-ctx.Done():
		err = script.Fail("withdrawn", "the question was withdrawn")
	}
	// An answer that was accepted at the last moment still counts.
	if e.Questions.close(a.ID); len(q.answers) > 0 {
		return <-q.answers, nil
	}
	return nil, err
}

func answer(c *script.Call, a struct {
	ID    int64           `json:"id" doc:"The message's id."`
	Value json.RawMessage `json:"value" doc:"Plain data for chat.wait to return."`
	More  bool            `json:"more,omitempty" doc:"Leave the message open for further answers."`
}) (bool, error) {
	qs := &env(c).Questions
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.open[a.ID]
	if q == nil || len(q.answers) == cap(q.answers) {
		return false, nil
	} else if q.answered {
		return false, script.Fail("answered", "it has its answer")
	}
	q.answers <- a.Value
	q.answered = !a.More
	return true, nil
}

func isOpen(c *script.Call, a struct {
	ID int64 `json:"id" doc:"The message's id."`
}) (bool, error) {
	qs := &env(c).Questions
	qs.mu.Lock()
	defer qs.mu.Unlock()
	return qs.open[a.ID].isOpen(), nil
}

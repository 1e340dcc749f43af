package outbox

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
)

// slowAPI notes when each call begins, and takes two seconds over it.
type slowAPI chan time.Time

func (calls slowAPI) Call(context.Context, string, telegram.Params) (gjson.Result, error) {
	calls <- time.Now()
	time.Sleep(2 * time.Second)
	return gjson.Result{}, nil
}

func TestTypingNeverLapsesDuringALongRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := make(slowAPI, 100)
		o := &Outbox{ctx: t.Context(), budgets: map[int64]*budget{}, typists: map[chat.Place]*typist{}}
		o.API = calls
		last := time.Now()
		stop := o.Typing(chat.Place{Chat: 1})
		for end := last.Add(30 * time.Second); last.Before(end); {
			select {
			case last = <-calls:
			case <-time.After(time.Until(last.Add(5 * time.Second))):
				t.Fatal("typing lapsed")
			}
		}
		stop()
		time.Sleep(time.Minute)
		if len(calls) > 0 {
			t.Error("typing went on after the run")
		}
	})
}

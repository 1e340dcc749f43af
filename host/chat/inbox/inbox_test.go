package inbox_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"bridge/host/chat/inbox"
	"bridge/tests/must"
	"bridge/tests/rig"
)

// echo takes a second over "slow" and "yields", and never ends "hangs".
func echo(r *rig.Rig, job *inbox.Job) error {
	if job.Message == nil {
		r.Note(job.Name)
		return nil
	}
	switch text := job.Message.Text; {
	case job.GaveUp:
		r.Say(job, "gave up")
		return nil
	case text == "yields":
		job.Yield()
		time.Sleep(time.Second)
	case text == "/stop":
		r.Inbox.Halt(job.AsStop(false))()
		time.Sleep(time.Millisecond)
	case text == "slow":
		time.Sleep(time.Second)
	case text == "hangs":
		r.Say(job, "begun")
		job.Yield()
		<-job.HandlerContext().Done()
	}
	r.Say(job, job.Message.Text)
	return nil
}

func TestAChatKeepsItsOrderAndHoldsUpNoOther(t *testing.T) {
	rig.Play(t, echo, func(r *rig.Rig) {
		r.Send("slow")
		r.Send("second")
		r.SendAs(rig.Guest, "elsewhere", nil)
		r.SendAs(77, "a stranger", nil)
		r.Sent("elsewhere")
		r.Sleep(time.Second)
		r.Sent("slow", "second")

		r.Send("yields")
		r.Send("passes")
		r.Sleep(time.Second)
		r.Sent("passes", "yields")
		r.Equal("pending", r.Inbox.Pending(), 0)
	})
}

func TestARedeliveredUpdateIsHandledOnce(t *testing.T) {
	rig.Play(t, echo, func(r *rig.Rig) {
		update := r.Update("message", rig.Owner, 1, "hello", nil)
		r.Deliver(update, update)
		r.Crash()
		r.Deliver(update)
		r.Sent("hello")
	})
}

func TestAHandlerThatKeepsCrashingSaysNothingTwiceAndIsGivenUp(t *testing.T) {
	rig.Play(t, echo, func(r *rig.Rig) {
		r.Send("hangs")
		r.Crash()
		r.Crash()
		r.Sent("begun")
		r.Crash()
		r.Sent("gave up")
	})
}

func TestAStopEndsAHandlerAfterItsGrace(t *testing.T) {
	rig.Play(t, echo, func(r *rig.Rig) {
		r.Send("hangs")
		r.SendAs(rig.Guest, "/stop", nil)
		r.Sleep(time.Minute)
		r.Sent("begun", "/stop")
		r.Send("/stop")
		r.Sent("hangs", "/stop")

		r.Send("hangs")
		r.Send("/stop")
		r.Sent("begun")
		r.Sleep(2 * time.Second)
		r.Sent("hangs", "/stop")
	})
}

// waiter leaves each message waiting, and passes on what wakes it. After a restart nothing keeps one waiting.
func waiter(wakes chan func()) func(*rig.Rig, *inbox.Job) error {
	return func(r *rig.Rig, job *inbox.Job) error {
		text := job.Message.Text
		if r.Say(job, text); job.Continues != nil {
			r.Note(text, " goes on from ", string(job.Continues), " in ", job.Route)
			return nil
		}
		r.Note(text, " begins")
		job.Route = "a route"
		job.Enter(inbox.Waiting)
		wakes <- job.Later([]byte(`"` + text + `"`))
		return nil
	}
}

func TestAWaitingJobGoesOnOnceWhenWoken(t *testing.T) {
	wakes := make(chan func(), 9)
	rig.Play(t, waiter(wakes), func(r *rig.Rig) {
		r.Send("one")
		r.Send("two")
		r.Noted("one begins", "two begins")
		one, two := <-wakes, <-wakes
		two()
		two()
		r.Noted(`two goes on from "two" in a route`)
		one()
		r.Noted(`one goes on from "one" in a route`)
		r.Equal("open", r.Rows("inbox WHERE done IS NULL OR later IS NOT NULL")+r.Inbox.Pending(), 0)
	})
}

func TestAWakeBeforeTheHandlerEndsIsNotLost(t *testing.T) {
	rig.Play(t, func(r *rig.Rig, job *inbox.Job) error {
		if r.Note(job.Continues != nil); job.Continues == nil {
			job.Later([]byte("1"))()
		}
		return nil
	}, func(r *rig.Rig) {
		r.Send("one")
		r.Noted("false", "true")
	})
}

func TestWaitingJobsGoOnInOrderAfterACrash(t *testing.T) {
	rig.Play(t, waiter(make(chan func(), 9)), func(r *rig.Rig) {
		r.Send("one")
		r.Send("two")
		r.Noted("one begins", "two begins")
		r.Crash()
		r.Noted(`one goes on from "one" in a route`, `two goes on from "two" in a route`)
		r.Sent("one", "two", "one", "two") // the same words are a new reply, since its keys go on too
	})
}

func TestAnEditTakesThePlaceOfAWaitingMessage(t *testing.T) {
	wakes := make(chan func(), 9)
	waits := waiter(wakes)
	rig.Play(t, func(r *rig.Rig, job *inbox.Job) error {
		if job.Name == "retry" {
			return r.Inbox.Retry(job, 1, "")
		}
		return waits(r, job)
	}, func(r *rig.Rig) {
		r.Edit(r.Send("typo"), "fixed")
		(<-wakes)()
		(<-wakes)()
		r.Noted("typo begins", "fixed begins", `fixed goes on from "fixed" in a route`)

		r.Inbox.Post(inbox.Event{Name: "retry"})
		r.Noted("typo begins") // and not where it had got to
	})
}

func TestAForwardJoinsTheWaitingTextBeforeIt(t *testing.T) {
	rig.Play(t, waiter(make(chan func(), 9)), func(r *rig.Rig) {
		r.Send("look")
		r.SendAs(rig.Owner, "news", rig.Fields{"forward_origin": rig.Fields{"type": "hidden_user", "sender_user_name": "X"}})
		r.Sleep(2 * inbox.Quiet)
		r.Noted("look begins", "look begins")
		r.Restart()
		r.Noted(`look goes on from "look" in a route`)
		r.Equal("parts", r.Rows("inbox WHERE head = 1 AND done IS NOT NULL"), 1)
	})
}

func TestAnEventPostedBeforeResumeIsHandledOnceAndAfterIt(t *testing.T) {
	rig.Play(t, echo, func(r *rig.Rig) {
		r.Stop()
		r.Open()
		r.Inbox.Post(inbox.Event{Name: "early"})
		r.Noted()
		must.Do(r.Resume())
		r.Noted("early")
	})
}

func TestDeliverReportsAFailureAndHandlesAKeyOnce(t *testing.T) {
	rig.Play(t, func(r *rig.Rig, _ *inbox.Job) error {
		r.Note("handled")
		return errors.New("broken")
	}, func(r *rig.Rig) {
		for range 2 {
			r.Equal("error", must.Get(r.Inbox.Deliver(r.Life, inbox.Event{Name: "notice", Key: "k"})).Error, "broken")
		}
		r.Noted("handled")
	})
}

// lagging has ended, and has yet to tell the contexts that were made from it.
type lagging struct{ context.Context }

func (lagging) Err() error { return context.Canceled }

func TestStoppingIsKnownBeforeTheInboxHasBeenTold(t *testing.T) {
	if in := inbox.New(lagging{context.Background()}, inbox.Config{}); !in.Stopping() || in.Context().Err() != nil {
		t.Error("a caller whose own context ended first would take the shutdown for a withdrawal")
	}
}

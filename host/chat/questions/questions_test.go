package questions_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"bridge/host/chat/inbox"
	"bridge/host/chat/questions"
	"bridge/host/store"
	"bridge/host/sys/fault"
	"bridge/host/sys/wake"
	"bridge/tests/rig"
)

// scripts put a question for the event "decide" and the text "ask". Any other text answers it.
func scripts(r *rig.Rig, job *inbox.Job) error {
	switch {
	case job.Name == "decide":
		return r.Questions.Decide(job, "theirs", func(ctx context.Context, about json.RawMessage) (json.RawMessage, error) {
			answer, err := put(ctx, r, job, string(about))
			if err != nil && !job.Interrupted() {
				r.Note("handler: ", fault.Code(err))
			}
			return answer, nil
		})
	case job.Message == nil:
	case job.Message.Text == "ask", job.Message.Text == rig.Refused:
		answer, err := put(job.Context(), r, job, job.Message.Text)
		if !job.Interrupted() {
			r.Note("got ", string(answer), fault.Code(err))
		}
		job.Yield()
		<-job.Context().Done() // it is still acting on the answer
	default:
		if err := r.Questions.Answer(job, "own", []byte(job.Message.Text), false); err != nil {
			r.Say(job, fault.Code(err))
		}
	}
	return nil
}

func put(ctx context.Context, r *rig.Rig, job *inbox.Job, text string) (json.RawMessage, error) {
	job.Defer(r.Questions.Put(questions.Question{Key: "own", Event: job.ID, Sent: r.Say(job, text), Awaited: true}, wake.New()), nil)
	job.Yield()
	answer, err := r.Questions.Wait(ctx, "own", 0)
	if err == nil && text == "ask" {
		err = r.Questions.Take("own", 1)
	}
	return answer, err
}

func ask(ctx context.Context, r *rig.Rig) {
	board := r.Questions
	go func() {
		var answer int
		err := board.Ask(ctx, "theirs", inbox.Event{Name: "decide", Data: rig.Fields{"id": "theirs"}}, 42, &answer)
		if r.Life.Err() == nil {
			time.Sleep(time.Millisecond) // the handler's note comes first
			r.Note("asker: ", answer, fault.Code(err))
		}
	}()
	r.Settle()
}

func TestAQuestionOutlivesACrashAndTakesOneAnswer(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send("ask")
		r.Crash()
		r.Send("1")
		r.Send("2")
		r.Noted("got 1")
		r.Sent("ask", "answered")
	})
}

func TestAnAnswerThatWasActedOnIsNotUsedAgain(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send("ask")
		r.Send("1")
		r.Noted("got 1")
		r.Crash()
		r.Noted()
		r.Send("2")
		r.Noted("got 2")
	})
}

func TestAnAnswerWaitsForItsAskerToComeBack(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		ask(r.Life, r)
		r.Restart()
		r.Send("7")
		r.Crash()
		ask(r.Life, r)
		r.Noted("asker: 7")
		r.Sent("42")
		r.Equal("questions", r.Rows("questions"), 0)
	})
}

func TestAnAnswerIsSpentOnDiskBeforeItsAskerActs(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		ask(r.Life, r)
		r.Restart()
		r.Send("7")
		r.DB.Queue(func(*store.Tx) error {
			time.Sleep(time.Second) // a slow disk
			return nil
		}, nil)
		ask(r.Life, r)
		r.Noted()
		r.Sleep(time.Second)
		r.Noted("asker: 7")
	})
}

func TestAQuestionIsWithdrawnWithItsAsker(t *testing.T) {
	for cause, noted := range map[error]string{context.Canceled: "withdrawn", fault.New(questions.Timeout, "late"): "timeout"} {
		rig.Play(t, scripts, func(r *rig.Rig) {
			ctx, cancel := context.WithCancelCause(r.Life)
			ask(ctx, r)
			cancel(cause)
			r.Noted("handler: "+noted, "asker: 0"+noted)
			r.Send("7")
			r.Sent("42", "closed")
			r.Equal("questions", r.Rows("questions"), 0)
		})
	}
}

func TestAQuestionWhoseAskerNeverComesBackIsWithdrawn(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		ask(r.Life, r)
		r.Crash()
		r.Sleep(time.Minute)
		r.Noted()
		r.Sleep(time.Minute)
		r.Noted("handler: withdrawn")
		r.Equal("questions", r.Rows("questions"), 0)
	})
}

func TestAnEventThatNobodyDecidesFreesItsAsker(t *testing.T) {
	rig.Play(t, func(*rig.Rig, *inbox.Job) error { return nil }, func(r *rig.Rig) {
		ask(r.Life, r)
		r.Noted("asker: 0withdrawn")
	})
}

func TestAQuestionThatTelegramRefusesCloses(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send(rig.Refused)
		r.Noted("got refused")
	})
}

func TestAQuestionDoesNotOutlastItsFinishedEvent(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send("ask")
		r.Stop()
		r.DB.Queue(store.Exec("UPDATE inbox SET done = 1"), nil) // as a crash just after its handler ended leaves it
		r.Settle()
		r.Start()
		r.Equal("questions", r.Rows("questions"), 0)
	})
}

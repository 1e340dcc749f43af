package sessions_test

import (
	"context"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/chat/inbox"
	"bridge/host/content/capture"
	"bridge/host/sessions"
	"bridge/host/store"
	"bridge/host/sys/fault"
	"bridge/host/sys/proc"
	"bridge/tests/must"
	"bridge/tests/rig"
)

// scripts give a text to the open question of the session "app", or else to that session, or else to an agent.
func scripts(r *rig.Rig, job *inbox.Job) (err error) {
	data, app := gjson.ParseBytes(job.Data), r.Sessions.Find("app")
	switch m := job.Message; {
	case job.Name == sessions.QuestionEvent:
		return r.Sessions.Posed(job, data.Get("id").Str, r.Say(job, data.Get("text").Str))
	case m == nil:
		r.Say(job, job.Name, " ", data.Get("why").Str, data.Get("text").Str, ".")
	case m.Command == "stop":
		_, err = r.Sessions.Stop(job, "app")
	case m.Command == "resume":
		err = r.Runs.Resume(job.Seq)
	case m.Command != "":
	case app == nil:
		r.Converse(job, 0)
	case len(app.Questions) > 0:
		err = r.Sessions.Answer(job, app.Questions[0].ID, m.Text)
	default:
		err = r.Sessions.Deliver(job, "app", m.Text)
	}
	if err != nil {
		r.Say(job, fault.Code(err))
	}
	return nil
}

// command is an ask or a listen, which waits for a minute.
type command struct {
	*rig.Rig
	request sessions.WaitRequest
	hangUp  context.CancelFunc
	replies chan *sessions.Reply
}

func begin(r *rig.Rig, id string, q *sessions.Question) *command {
	c := &command{Rig: r, replies: make(chan *sessions.Reply, 9), request: sessions.WaitRequest{
		ID: id, Caller: sessions.Caller{Name: "App"}, Process: proc.Self(), Deadline: time.Now().Add(time.Minute), Question: q,
	}}
	c.connect()
	return c
}

func (c *command) connect() {
	ctx, cancel := context.WithCancel(c.Life)
	hub := c.Sessions
	c.hangUp = cancel
	go func() {
		switch reply, err := hub.Wait(ctx, c.request); {
		case ctx.Err() != nil:
		case err != nil:
			c.Note(c.request.ID, ": ", err)
		case reply == nil:
			c.Note(c.request.ID, " is late")
		case reply.Stopped:
			c.Note(c.request.ID, " is stopped")
		default:
			c.Note(c.request.ID, " got ", reply.Text)
			c.replies <- reply
		}
	}()
	c.Settle()
}

func (c *command) confirm() { must.Do(c.Sessions.Taken((<-c.replies).Receipt)) }

func TestAMessageIsKeptUntilAListenHasPrintedIt(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		first := begin(r, "first", nil)
		r.Send("one")
		r.Send("two")
		r.Noted("first got one")
		r.Crash()
		first.connect()
		r.Noted("first got one")

		second := begin(r, "second", nil)
		r.Noted() // it may not overtake
		first.confirm()
		r.Noted("second got two")
		second.confirm()
		r.Crash()
		r.Equal("kept", r.Sessions.Find("app").Kept+r.Rows("session_messages")+r.Rows("session_waits"), 0)
		r.Equal("state", r.Sessions.Find("app").State, sessions.Busy)
	})
}

func TestAnAnswerOutlivesACrashAndCountsOnce(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		ask := begin(r, "ask", &sessions.Question{Text: "ship?"})
		r.Restart()
		r.Send("yes")
		r.Send("no")
		r.Crash()
		ask.connect()
		r.Noted("ask got yes")
		ask.confirm()
		r.Sent("ship?")
		r.Equal("kept", r.Sessions.Find("app").Kept, 1)
		r.Equal("questions", r.Rows("questions"), 0)
	})
}

func TestAReceiptRemovesTheWaitAndItsQuestionTogether(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		ask := begin(r, "ask", &sessions.Question{Text: "ship?"})
		r.Send("yes")
		go ask.confirm()
		var waits, questions int
		for waits = 1; waits > 0; {
			must.Do(r.DB.Do(func(tx *store.Tx) error {
				_, err := tx.Get("SELECT (SELECT count(*) FROM session_waits), (SELECT count(*) FROM questions)", nil, &waits, &questions)
				return err
			}))
		}
		r.Equal("questions", questions, 0)
	})
}

func TestOnlyTheExactPhraseAnswers(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		begin(r, "ask", &sessions.Question{Text: "pay?", Exact: "pay 5"})
		r.Send("yes")
		r.Send("app: pay 5")
		r.Sent("pay?", "inexact")
		r.Noted("ask got pay 5")
	})
}

func TestAQuestionEndsWithItsCommand(t *testing.T) {
	for why, end := range map[string]func(*command){
		"expired":   func(c *command) { c.Sleep(time.Minute) },
		"withdrawn": func(c *command) { c.hangUp() },
		"unread": func(c *command) {
			c.Send("yes")
			c.Sleep(3 * time.Minute)
		},
	} {
		rig.Play(t, scripts, func(r *rig.Rig) {
			end(begin(r, "ask", &sessions.Question{Text: "ship?"}))
			r.Sent("ship?", sessions.EndedEvent+" "+why+"ship?.")
			r.Equal("left", r.Rows("questions")+r.Rows("session_waits"), 0)
		})
	}
}

func TestACommandThatComesBackTooLateIsToldSo(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		ask := begin(r, "ask", &sessions.Question{Text: "ship?"})
		r.Crash()
		r.Sleep(3 * time.Minute)
		ask.connect()
		r.Sent("ship?", sessions.EndedEvent+" withdrawnship?.")
		r.Noted("ask: " + sessions.ErrTimeout.Error())
	})
}

func TestAQuestionThatTelegramRefusesFails(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		begin(r, "ask", &sessions.Question{Text: rig.Refused})
		r.Noted("ask: the question was refused by Telegram: Telegram answered 400: Bad Request: not this one")
		r.Equal("left", r.Rows("questions")+r.Rows("session_waits"), 0)
	})
}

func TestAStopEndsPresentWaitsAndNoLaterOne(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		ask, listen := begin(r, "ask", &sessions.Question{Text: "ship?"}), begin(r, "listen", nil)
		r.Restart()
		r.Send("/stop")
		r.Crash()
		ask.connect()
		listen.connect()
		begin(r, "later", nil)
		r.Send("hello")
		r.Noted("ask is stopped", "listen is stopped", "later got hello")
	})
}

// takeOver pauses, and offers the keyboard a message.
func takeOver(r *rig.Rig) []sessions.Offered {
	r.Send("/pause")
	r.Send("a1")
	r.Sent("a1: paused")
	offers := r.Sessions.Offer(&capture.Service{
		Config: r.Config, DB: r.DB, Settings: func() capture.Settings { return capture.Settings{} },
	})
	r.Equal("offered", offers[0].Messages[0].Text, "a1")
	return offers
}

func TestWhatTheKeyboardTakesNeverRunsAndIsAnsweredOnce(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Equal("missed", len(must.Get(r.Sessions.Take(takeOver(r)))), 0)
		r.Crash()
		r.Equal("state", r.Sessions.List()[0].State, sessions.Holding)
		for range 2 {
			must.Get(r.Sessions.Reply(r.Life, sessions.ReplyRequest{ID: "r", Replied: sessions.Replied{Text: "mine"}}))
		}
		r.Send("/resume")
		r.Sleep(time.Hour)
		r.Working()
		r.Sent(sessions.ReplyEvent + " mine.")
		r.Equal("sessions", len(r.Sessions.List()), 0)
	})
}

func TestAnOfferAloneTakesNothing(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		offers := takeOver(r)
		r.Send("/resume")
		r.Equal("missed", must.Get(r.Sessions.Take(offers)), []int64{offers[0].Event})
		r.Working("a1")
	})
}

func TestATakenMessageWithNoReplyIsReportedOnce(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		must.Get(r.Sessions.Take(takeOver(r)))
		r.Sleep(29 * time.Minute)
		r.Sent()
		r.Sleep(2 * time.Minute)
		r.Crash()
		r.Sleep(time.Hour)
		r.Sent(sessions.OverdueEvent + " .")
	})
}

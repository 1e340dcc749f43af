package runs_test

import (
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/tests/rig"
)

func announcing(r *rig.Rig, job *inbox.Job) error {
	if job.Name == runs.OutageEvent {
		r.Note("notice")
		return nil
	}
	return scripts(r, job)
}

func limit(in time.Duration, tokens int64) agent.Result {
	return agent.Result{Code: agent.CodeUsageLimit, ResetsAt: time.Now().Add(in), Usage: agent.Usage{Output: tokens}}
}

func goOn(r *rig.Rig, atOnce bool) {
	r.Runs.Continue(r.Agent.Name(), atOnce)
	r.Settle()
}

func TestAllGoesOnInOrderAtTheResetAndAcrossRestarts(t *testing.T) {
	for _, restart := range []func(*rig.Rig){(*rig.Rig).Settle, (*rig.Rig).Restart, (*rig.Rig).Crash} {
		rig.Play(t, announcing, func(r *rig.Rig) {
			r.Send("a1")
			r.Send("b1")
			r.End("b1", limit(time.Hour, 0))
			r.End("a1", limit(time.Hour, 9))
			r.Send("c1")
			r.Send("a2")
			r.SetLimit(1)
			restart(r)
			goOn(r, false)
			for range 4 {
				restart(r)
			}
			r.Sleep(59 * time.Minute)
			r.Working()
			r.Sleep(time.Minute)
			for _, turn := range []string{"rest of a1", "b1", "c1", "a2"} {
				r.Working(turn)
				r.Finish(turn)
			}
			r.Noted("notice")
			r.Equal("answers", r.Rows("outbox WHERE CAST(body AS TEXT) LIKE '%: done%'"), 4)
			r.Equal("session", r.Runs.Conversation("a", runs.Limits{}).Session, "session 1")
			r.Equal("left", len(r.Runs.List())+len(r.Runs.Outages())+r.Inbox.Pending(), 0)
		})
	}
}

func TestAfterTheResetOnlyANewMessageAndItsLaneGoOnUnasked(t *testing.T) {
	rig.Play(t, announcing, func(r *rig.Rig) {
		r.Send("a1")
		r.End("a1", limit(time.Hour, 9))
		r.Send("b1")
		r.Sleep(12 * time.Hour)
		r.Crash()
		r.Working()
		r.Send("a2")
		r.Finish("rest of a1")
		r.Finish("a2")
		r.Working()
		goOn(r, false)
		r.Working("b1")
	})
}

func TestALimitThatOutlastsItsResetIsTriedAgainWithNoNotice(t *testing.T) {
	rig.Play(t, announcing, func(r *rig.Rig) {
		spent := limit(time.Hour, 0)
		r.Send("a1")
		r.End("a1", spent)
		goOn(r, false)
		r.Sleep(time.Hour)
		r.End("a1", spent)
		r.Sleep(50 * time.Second)
		r.Working()
		r.Sleep(10 * time.Second)
		r.Noted("notice")

		r.End("a1", limit(5*time.Hour, 9)) // the next limit needs leave of its own
		r.Sleep(6 * time.Hour)
		r.Working()
		r.Noted("notice")
	})
}

func TestANewMessageFindsOutWhetherTheLoginWorksAgain(t *testing.T) {
	rig.Play(t, announcing, func(r *rig.Rig) {
		r.Send("a1")
		r.End("a1", agent.Result{Code: agent.CodeLogin})
		r.Send("b1")
		r.End("b1", agent.Result{Code: agent.CodeLogin})
		r.Working()
		r.Send("c1")
		r.Finish("c1")
		r.Working("a1", "b1")
		r.Noted("notice")
	})
}

func TestAHeldRunIsStoppedAndPausedLikeAnyOther(t *testing.T) {
	rig.Play(t, announcing, func(r *rig.Rig) {
		r.Send("a1")
		r.End("a1", limit(time.Hour, 9))
		r.Send("/stop")
		r.Sleep(3 * time.Second)
		r.Send("b1")
		r.Send("/pause")
		goOn(r, true)
		r.Working()
		r.Send("/resume")
		r.Working("b1")
		r.Sent("a1: stopped", "b1: held")
	})
}

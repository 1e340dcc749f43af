package runs_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/questions"
	"bridge/host/store"
	"bridge/host/sys/wake"
	"bridge/tests/rig"
)

const warm = time.Hour

// scripts give a text to the conversation named by its first letter, and put requests to the owner.
func scripts(r *rig.Rig, job *inbox.Job) error {
	if job.Name == runs.RequestEvent {
		return r.Questions.Decide(job, gjson.GetBytes(job.Data, "id").Str, func(ctx context.Context, about json.RawMessage) (json.RawMessage, error) {
			sent := r.Say(job, gjson.GetBytes(about, "subject").Str, "?")
			job.Defer(r.Questions.Put(questions.Question{Key: "button", Event: job.ID, Sent: sent, Awaited: true}, wake.New()), nil)
			job.Yield()
			return r.Questions.Wait(ctx, "button", 0)
		})
	}
	switch job.Message.Text {
	case "/allow":
		return r.Questions.Answer(job, "button", store.Encode(agent.Decision{Allow: true}), false)
	case "/stop":
		job.Yield()
		time.Sleep(time.Second) // as when it waits for a handler's grace to end
		r.Note("stopped ", r.Runs.Stop(job.AsStop(false)))
	case "/resume":
		return r.Runs.Resume(job.Seq)
	case "/pause":
	default:
		r.Converse(job, warm)
	}
	return nil
}

func TestALaneKeepsItsOrderAndHoldsUpNoOther(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		for _, text := range []string{"a1", "a2", "b1", "a3"} {
			r.Send(text)
		}
		r.Working("a1", "b1")
		r.Sent("a2: queued", "a3: queued")
		for _, turn := range []string{"b1", "a1", "a2", "a3"} {
			r.Finish(turn)
		}
		r.Sent("b1: done", "a1: done", "a2: done", "a3: done")
		r.Equal("turns", r.Runs.Conversation("a", runs.Limits{}).Turns, 3)
		r.Equal("left", len(r.Runs.List())+r.Inbox.Pending(), 0)
	})
}

func TestNoMessageSteersAheadOfOneThatAnEarlierRunLeftUnheard(t *testing.T) {
	steers := func(r *rig.Rig, job *inbox.Job) error {
		r.Runs.Run(job, runs.Request{Prompt: job.Message.Text, Conversation: "a", Profile: agent.Chat, Steers: true})
		return nil
	}
	rig.Play(t, steers, func(r *rig.Rig) {
		for _, text := range []string{"a1", "a2", "a3"} {
			r.Send(text)
		}
		r.Equal("joined", r.Steering("a1"), []string{"a2", "a3"})
		r.End("a1", agent.Result{Code: agent.CodeKilled})
		r.Send("a4")
		r.Equal("joined next", len(r.Steering("a2")), 0)
		for _, turn := range []string{"a2", "a3", "a4"} {
			r.Finish(turn)
		}
	})
}

func TestWaitingMessagesOutliveAnyNumberOfRestarts(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send("/pause")
		r.Send("a1")
		r.Send("a2")
		for range 4 {
			r.Crash()
		}
		r.Working()
		r.Send("/resume")
		r.Restart()
		r.Finish("a1")
		r.Finish("a2")
		r.Sent("a1: paused", "a2: queued", "a1: done", "a2: done")
	})
}

func TestTheLimitCountsWarmProcesses(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Agent.Slow = time.Second
		r.SetLimit(2)
		for _, text := range []string{"a1", "b1", "c1", "d1"} {
			r.Send(text)
		}
		r.Sent("c1: busy", "d1: busy")
		r.Finish("a1")
		r.Finish("b1")
		r.Working() // until the warm ones have ended
		r.Sleep(3 * time.Second)
		r.Working("c1", "d1")
		r.Finish("c1")
		r.Send("c2")
		r.Working("c2", "d1")
		r.Equal("alive, most and started", r.Agent.Processes(), [3]int{2, 2, 4})
		r.Finish("c2")
		r.Finish("d1")
		r.Sleep(warm + time.Minute)
		r.Equal("alive", r.Agent.Processes()[0], 0)
	})
}

func TestANewConversationTakesTheSpare(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send("a1")
		r.Finish("a1")
		r.Equal("alive, most and started", r.Agent.Processes(), [3]int{2, 2, 2})
		r.Send("b1")
		r.Equal("alive, most and started", r.Agent.Processes(), [3]int{2, 2, 2})
	})
}

func TestAChangedLimitTakesEffectAtOnce(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.SetLimit(1)
		for _, text := range []string{"a1", "b1", "c1"} {
			r.Send(text)
		}
		r.SetLimit(3)
		r.Working("a1", "b1", "c1")
		r.Finish("a1")
		r.Finish("b1")
		r.SetLimit(1)
		r.Equal("alive", r.Agent.Processes()[0], 1)
	})
}

// detached is a build's site, whose turn lasts until it is ended.
type detached struct{ *rig.Rig }

func (d detached) Turn(ctx context.Context, _ string, _ agent.Input) runs.Result {
	d.Note("followed")
	<-ctx.Done()
	return runs.Result{Code: agent.CodeStopped}
}

func TestRunningBuildsAreAllFollowedUnderALowerLimit(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.SetLimit(1)
		for id, branch := range []string{"one", "two"} {
			job, end := r.Inbox.Standin(1, int64(id+1), chat.Place{Chat: rig.Owner}, nil)
			go func() {
				defer end()
				r.Note(r.Runs.Run(job, runs.Request{Site: detached{r}, Build: int64(id + 1), Lane: branch, Started: time.Now()}).Code)
			}()
		}
		r.Noted("followed", "followed")
		r.Runs.End(agent.CodeStopped, func(runs.Info) bool { return true })
		r.Noted("stopped", "stopped")
	})
}

func TestAWithdrawnRunKeepsItsPlaceUntilItsAgentHasStopped(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Agent.Slow = time.Second
		r.Send("a1")
		job, end := r.Inbox.Standin(1, 1, r.Runs.List()[0].Place, nil)
		go func() {
			defer end()
			r.Runs.Run(job, runs.Request{Prompt: "a2", Conversation: "a"})
		}()
		r.Settle()
		r.SendAs(rig.Owner, "news", rig.Fields{"forward_origin": rig.Fields{"type": "hidden_user", "sender_user_name": "X"}})
		r.Working("a1")
		r.Sleep(5 * time.Second)
		r.Finish("a2")
		r.Finish("a1")
		r.Sent("a1: queued", "a1: done")
	})
}

func TestAStopEndsWhatCameBeforeItAndNothingLater(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send("a1")
		r.Send("a2")
		r.SendAs(rig.Guest, "g1", nil)
		r.Send("/stop")
		r.Send("a3")
		r.Sleep(time.Second)
		r.Noted("stopped 2")
		r.Working("a3", "g1")
		r.Equal("open messages", r.Rows("inbox WHERE done IS NULL"), 2)
	})
}

func TestAStopCoversAMessageThatHasYetToAskForItsRun(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Deliver(r.Update("message", rig.Owner, 1, "a1", nil), r.Update("message", rig.Owner, 2, "/stop", nil))
		r.Sleep(time.Second)
		r.Sent("a1: stopped")
		r.Equal("started", r.Agent.Processes()[2], 0)
	})
}

func TestAPauseInterruptsWhatRunsAndKeepsWhatWaits(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send("a1")
		r.Send("a2")
		r.Send("/pause")
		r.Sent("a2: queued", "a1: paused")
		r.Deliver(r.Update("message", rig.Owner, 90, "/resume", nil), r.Update("message", rig.Owner, 91, "/pause", nil))
		r.Working()
		r.Equal("removing the file", runs.SetPaused(r.Config.Paths, false), nil)
		r.Sleep(time.Second)
		r.Working("a2")
	})
}

func TestATapAfterARestartLetsThatRequestThroughOnce(t *testing.T) {
	for _, restart := range []func(*rig.Rig){(*rig.Rig).Restart, (*rig.Rig).Crash} {
		rig.Play(t, scripts, func(r *rig.Rig) {
			r.Send("a1")
			r.Send("a2")
			r.Request("a1", "make")
			restart(r)
			r.Sleep(time.Hour)
			r.Working()
			r.Send("/allow")
			r.Request("go on", "make")
			r.Noted("make allowed: true")
			r.Sent("a2: queued", "make?")

			r.Request("go on", "make")
			r.Noted()
			r.Sent("make?")
			r.Send("/allow")
			r.Finish("go on")
			r.Sent("a1: done")
			r.Working("a2")
			r.Equal("session", r.Runs.Conversation("a", runs.Limits{}).Session, "session 1")
		})
	}
}

func TestARunThatHasUsedAToolIsNotRepeated(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send("a1")
		r.Send("b1")
		r.Request("a1", "make")
		r.Send("/allow")
		r.Crash()
		r.Sent("make?", "a1: interrupted")
		r.Working("b1")
	})
}

func TestAStopWithdrawsARunsRequest(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send("a1")
		r.Request("a1", "make")
		r.Restart()
		r.Send("/stop")
		r.Sleep(3 * time.Second)
		r.Sent("make?", "a1: stopped")
		r.Equal("left", r.Rows("questions")+r.Inbox.Pending(), 0)
	})
}

func TestAnEditedMessageLeavesNoTicketBehind(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Send("a1")
		typo := r.Send("a2")
		r.Send("a3")
		r.Edit(typo, "a2 fixed")
		for _, turn := range []string{"a1", "a2 fixed", "a3"} {
			r.Finish(turn)
		}
		r.Equal("left", len(r.Runs.List())+r.Inbox.Pending(), 0)
	})
}

// Each seed mixes messages, ends of turns, stops, changes of the limit and crashes.
func TestEveryMessageGetsOneAnswerWhateverHappens(t *testing.T) {
	for seed := range uint64(20) {
		rig.Play(t, scripts, func(r *rig.Rig) {
			dice, sent := rand.New(rand.NewPCG(seed, 0)), 0
			r.Agent.Slow = time.Duration(dice.IntN(3)) * 150 * time.Millisecond
			r.SetLimit(3)
			for range 40 {
				switch roll := dice.IntN(20); {
				case roll < 10:
					sent++
					r.Send(fmt.Sprintf("%c%d", 'a'+dice.IntN(5), sent))
				case roll < 16:
					r.FinishAny()
				case roll < 18:
					r.SetLimit(1 + dice.Int64N(3))
				case roll < 19:
					r.Send("/stop")
					r.Sleep(2 * time.Second)
				default:
					r.Crash()
				}
			}
			for range sent {
				r.Sleep(time.Second)
				r.FinishAny()
			}
			const answers = "outbox WHERE state = 'sent' AND CAST(body AS TEXT) NOT LIKE '%: queued%' AND CAST(body AS TEXT) NOT LIKE '%: busy%'"
			r.Equal(fmt.Sprint("answers with seed ", seed), r.Rows(answers), sent)
			r.Equal("answered messages", r.Rows("(SELECT DISTINCT event FROM "+answers+")"), sent)
			r.Equal("left", len(r.Runs.List())+r.Inbox.Pending()+r.Rows("runs WHERE finished IS NULL"), 0)
			r.Equal("within the limit", r.Agent.Processes()[1] <= 3, true)
		})
	}
}

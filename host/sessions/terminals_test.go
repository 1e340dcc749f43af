package sessions_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/chat/inbox"
	"bridge/host/sessions"
	"bridge/tests/must"
	"bridge/tests/rig"
)

func TestTerminalsInOneFolderGetNamesThatLast(t *testing.T) {
	rig.Play(t, scripts, func(r *rig.Rig) {
		r.Agent.SetTerminals(
			agent.Terminal{ID: "1111aaaa", Dir: "/a/Shop"}, agent.Terminal{ID: "2222bbbb", Dir: "/b/shop"},
			agent.Terminal{ID: "3", Dir: "/b/shop", Name: "my\nwork"},
		)
		all := r.Sessions.Terminals()
		r.Equal("names", []string{all[0].Name, all[1].Name, all[2].Name}, []string{"Shop-aaaa", "shop-bbbb", "my work"})
		r.Agent.SetTerminals(agent.Terminal{ID: "2222bbbb", Dir: "/b/shop"})
		r.Equal("the one that is left", r.Sessions.Terminals()[0].Aliases[:2], []string{"shop", "shop-bbbb"})
	})
}

func TestAPromptFollowsTheOwnerAndNeverHoldsATerminalUp(t *testing.T) {
	var away atomic.Bool
	// These scripts ask an owner who is away, and get no answer.
	asking := func(r *rig.Rig, job *inbox.Job) error {
		if !away.Load() {
			return nil
		}
		return r.Questions.Decide(job, "prompt p", func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
			r.Say(job, "asked")
			job.Yield()
			<-ctx.Done()
			return nil, nil
		})
	}
	play := func(name, state string, beside, gone bool, test func(*rig.Rig)) {
		t.Run(name, func(t *testing.T) {
			rig.Play(t, asking, func(r *rig.Rig) {
				away.Store(gone)
				r.Agent.SetTerminals(agent.Terminal{ID: "t", State: state})
				hub, life := r.Sessions, r.Life
				hub.Away = func(context.Context) bool { return away.Load() }
				go func() {
					_, _ = hub.Prompt(life, sessions.Prompt{Prompted: sessions.Prompted{ID: "p"}, Terminal: "t", Beside: beside})
					r.Note("let go")
				}()
				r.Settle()
				test(r)
			})
		})
	}
	play("it waits when they leave", agent.Waiting, true, false, func(r *rig.Rig) {
		r.Sleep(time.Hour)
		r.Sent()
		away.Store(true)
		r.Sleep(time.Hour)
		r.Sent("asked")
		r.Noted()
	})
	play("it was answered before they left", agent.Waiting, true, false, func(r *rig.Rig) {
		r.Agent.SetTerminals(agent.Terminal{ID: "t", State: agent.Busy})
		away.Store(true)
		r.Sleep(time.Minute)
		r.Sent()
		r.Noted("let go")
	})
	play("it shows only after its hook", agent.Busy, false, false, func(r *rig.Rig) { r.Noted("let go") })
	play("they come back to one of those", agent.Busy, false, true, func(r *rig.Rig) {
		r.Sleep(time.Minute)
		r.Sent("asked")
		r.Noted()
		away.Store(false)
		r.Sleep(time.Second)
		r.Noted("let go")
	})
}

func TestATerminalTakesEachNoteOnceAndInOrder(t *testing.T) {
	tray := sessions.Tray{StateDir: t.TempDir()}
	for i, text := range []string{"first", "first", "second"} { // as a handler that ran again after a crash
		must.Do(tray.Note("../a", 1, text))
		for _, path := range must.Get(filepath.Glob(filepath.Join(tray.StateDir, "terminals", "*", "*"))) {
			must.Do(os.Chtimes(path, time.Time{}, must.Get(os.Stat(path)).ModTime().Add(-time.Duration(i)*time.Minute)))
		}
	}
	if other, own, again := tray.TakeNotes("b"), tray.TakeNotes("../a"), tray.TakeNotes("../a"); other != nil || again != nil ||
		len(own) != 2 || own[0] != "first" {
		t.Errorf("another terminal got %q, this one %q and then %q", other, own, again)
	}
}

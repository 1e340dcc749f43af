package computers_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/project"
	"bridge/host/agent/runs"
	"bridge/host/agent/usage"
	"bridge/host/content/capture"
	"bridge/host/remote"
	"bridge/host/remote/link"
	"bridge/host/sessions"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
	"bridge/tests/must"
	"bridge/tests/tools"
)

func TestAnotherProtocolNamesTheSideToUpgrade(t *testing.T) {
	t.Parallel()
	hub := harness.New(t)
	other := hub.Computer()
	other.Write(".env", "TELEGRAM_BOT_TOKEN="+other.TG.Token+"\n")
	hub.WithSSH("older", "echo bridge computer 0 v0.1; cat")
	hub.WithSSH("newer", "echo bridge computer 999 v9; cat")
	hub.WithSSH("bare", "echo 'sh: bridge: not found' >&2")
	hub.Start()
	for target, want := range map[string]string{"older": "restart bridge there", "newer": "restart bridge on the hub", "bare": "--program"} {
		hub.Contains(hub.CLI("computer", "add", "laptop", target).Stderr, want)
	}
	hub.Contains(other.CLI("computer", "serve").Stderr, "a bot of its own")
	hub.Setenv("BRIDGE_CHILD", "1").Contains(hub.CLI("computer", "add", "laptop", "older").Stderr, "own terminal")
}

func answer(result any) link.Handler {
	return link.Handle(func(context.Context, any) (any, error) { return result, nil })
}

// impersonate starts a hub, and has the test be its laptop, to say what no bridge would.
func impersonate(hub *harness.World, handlers func(func() *link.Link) map[string]link.Handler) *link.Link {
	hub.Computer() // for its skip
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	hub.WithSSH("laptop", fmt.Sprint("exec ", tools.Need(hub.T, "socat"), " -t0 - TCP:", listener.Addr()))
	var l atomic.Pointer[link.Link]
	all := handlers(l.Load)
	all[remote.AttachMethod] = answer(nil)
	go func() {
		conn := must.Get(listener.Accept())
		_, _ = fmt.Fprintf(conn, remote.Greeting, remote.Protocol, "v1")
		l.Store(link.New(hub.T.Context(), conn, link.Config{Redact: strings.Clone, Handlers: all}))
		l.Load().Serve()
	}()
	hub.Start().Add("laptop")
	return l.Load()
}

func TestAComputerSpeaksOnlyForItself(t *testing.T) {
	t.Parallel()
	hub := harness.New(t)
	errands, finish := make(chan int64, 1), make(chan struct{})
	l := impersonate(hub, func(func() *link.Link) map[string]link.Handler {
		return map[string]link.Handler{
			remote.AboutMethod: answer(remote.About{Projects: []project.Project{{Name: "shop", Path: hub.Path("notes")}}}),
			remote.FollowMethod: func(_ context.Context, s *link.Stream) (any, error) {
				var e remote.Errand
				_ = s.Receive(&e)
				errands <- e.ID
				<-finish
				return remote.Status{End: &builds.End{Run: runs.Result{Text: "From the laptop.", Usage: agent.Usage{CostUSD: -5}}}}, nil
			},
		}
	})
	secret := hub.Write("notes/mine.md", "private")
	hub.Spawn(hub.Command("ask", "--session", "own", "Pay?"))
	hub.TG.WaitMessage("Pay?")
	hub.TG.Send("@shop hello")
	hub.Eventually("the turn", func() bool { return len(errands) > 0 })
	id := <-errands

	for want, call := range map[string][]any{
		"does not know":   {"keyboard.take", nil},
		"no such run":     {remote.CallMethod, remote.Call{Errand: id + 1, Name: "poll"}, nil},
		"did not send":    {remote.CallMethod, remote.Call{Errand: id, Name: "send"}, map[string]string{"path": secret}},
		"did not send, o": {sessions.NotifyMethod, map[string]any{"notice": map[string]string{"file": secret}}},
		"only the links":  {remote.CallMethod, remote.Call{Errand: id, Name: "media"}, map[string]string{"url": "https://example.com/"}},
		"no session of":   {sessions.TakenMethod, sessions.Receipt{Session: "own", Wait: "laptop/x"}},
	} {
		hub.Contains(fmt.Sprint(l.Call(t.Context(), call[0].(string), "", nil, call[1:]...)), want)
	}
	notice := sessions.NotifyRequest{ID: "1", Caller: sessions.Caller{Name: "own", Untagged: true}, Notice: sessions.Notice{Text: "Hello"}}
	hub.Must(l.Call(t.Context(), sessions.NotifyMethod, "", nil, notice))
	hub.TG.WaitMessage("[laptop/own] Hello")
	send := func() error {
		file := capture.SendRequest{ID: "1", Path: secret, Caption: "the notes"}
		return l.Call(t.Context(), remote.CallMethod, "", nil, remote.Call{Errand: id, Name: "send"}, file)
	}
	hub.Must(send())

	close(finish)
	hub.TG.WaitMessage("From the laptop.")
	hub.Settle()
	hub.Eventually("a repeat after the run's end to be taken", func() bool { return send() == nil })
	pair{World: hub}.once("the notes")
	var cost float64
	if hub.Query("SELECT total(cost_usd) FROM runs", &cost); cost != 0 {
		t.Errorf("the run cost %v", cost)
	}
}

func TestARunsNoticeThereBelongsToNoSession(t *testing.T) {
	p := newPair(t, (*harness.World).WithClaude)
	p.Spawn(p.Command("ask", "--session", "laptop", "Mine?"))
	p.TG.WaitMessage("Mine?")
	p.laptop.Model.Script(fakemodel.Bash("bridge notify 'half way'"), fakemodel.Text("Told."))
	p.say("@shop tell me", "Told.")
	p.TG.WaitMessage("[laptop] half way")
	if list := p.CLI("sessions", "--json").Stdout; strings.Contains(list, `"computer"`) {
		t.Errorf("the hub's own session is now the laptop's: %s", list)
	}
	p.Contains(p.laptop.CLI("pause").Stderr, "do that there")
	p.Contains(p.laptop.CLI("note", "buy figs").Stderr, "do that there")
}

func TestARunningBotBecomesAMemberOnceItsTokenIsTakenOut(t *testing.T) {
	t.Parallel()
	hub := harness.New(t)
	hub.Computer() // for its skip
	laptop := harness.New(t).WithFakeAgent()
	hub.Reach("laptop", laptop)
	laptop.Start().Write(".env", "")
	hub.Contains(hub.Start().Add("laptop"), "online")
}

func TestAComputerGetsNoConversationOfTheHubsByNamingItsSession(t *testing.T) {
	t.Parallel()
	hub := harness.New(t).WithFakeAgent()
	var session atomic.Value
	told := make(chan string, 9)
	impersonate(hub, func(l func() *link.Link) map[string]link.Handler {
		return map[string]link.Handler{
			remote.AboutMethod: answer(remote.About{Engines: []string{"claude", "codex"}, Projects: []project.Project{{Name: "shop", Path: "/s"}}}),
			remote.CountMethod: link.Handle(func(_ context.Context, c remote.Count) (any, error) {
				told <- fmt.Sprint(c)
				return remote.Counted{Report: usage.Report{Total: usage.Tokens{Total: -99999}}}, nil
			}),
			remote.FollowMethod: func(ctx context.Context, s *link.Stream) (any, error) {
				var e remote.Errand
				var polled any
				_ = s.Receive(&e)
				err := l().Call(ctx, remote.CallMethod, "", &polled, remote.Call{Errand: e.ID, Name: "poll"}, nil)
				told <- fmt.Sprint(polled, err)
				return remote.Status{End: &builds.End{Run: runs.Result{Started: true, Session: session.Load().(string), Code: "failed"}}}, nil
			},
		}
	})
	p := pair{World: hub}
	p.say("my private words", "echo: my private")
	var id string
	hub.Eventually("the record", func() bool { hub.Query("SELECT coalesce(max(session), '') FROM runs", &id); return id != "" })
	session.Store(id)
	p.say("/usage", "cannot be right")
	failed := p.say("@shop hello", "failed")
	p.say("/engine codex", "Codex on laptop", faketg.ReplyTo(failed))
	p.say("@shop again", "failed")
	for range 3 {
		if got := <-told; strings.Contains(got, "private") || strings.Contains(got, id) {
			t.Error("the other computer was told", got)
		}
	}
}

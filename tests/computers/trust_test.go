package computers_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"bridge/host/agent"
	"bridge/host/agent/builds"
	"bridge/host/agent/project"
	"bridge/host/agent/runs"
	"bridge/host/remote"
	"bridge/host/remote/link"
	"bridge/host/sessions"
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

// The test is the other computer, and says what no bridge would.
func TestAComputerSpeaksOnlyForItself(t *testing.T) {
	t.Parallel()
	hub := harness.New(t)
	hub.Computer() // for its skip
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	hub.WithSSH("laptop", fmt.Sprint("exec ", tools.Need(t, "socat"), " -t0 - TCP:", listener.Addr()))
	links, errands, finish := make(chan *link.Link, 1), make(chan int64, 1), make(chan struct{})
	answer := func(result any) link.Handler {
		return link.Handle(func(context.Context, any) (any, error) { return result, nil })
	}
	go func() {
		conn := must.Get(listener.Accept())
		_, _ = fmt.Fprintf(conn, remote.Greeting, remote.Protocol, "v1")
		l := link.New(t.Context(), conn, link.Config{Redact: strings.Clone, Handlers: map[string]link.Handler{
			remote.AboutMethod:  answer(remote.About{Projects: []project.Project{{Name: "shop", Path: hub.Path("notes")}}}),
			remote.AttachMethod: answer(nil),
			remote.FollowMethod: func(_ context.Context, s *link.Stream) (any, error) {
				var e remote.Errand
				_ = s.Receive(&e)
				errands <- e.ID
				<-finish
				return remote.Status{End: &builds.End{Run: runs.Result{Text: "From the laptop.", Usage: agent.Usage{CostUSD: -5}}}}, nil
			},
		}})
		links <- l
		l.Serve()
	}()
	hub.Start().Add("laptop")
	l, secret := <-links, hub.Write("notes/mine.md", "private")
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

	close(finish)
	hub.TG.WaitMessage("From the laptop.")
	hub.Settle()
	var cost float64
	if hub.Query("SELECT total(cost_usd) FROM runs", &cost); cost != 0 {
		t.Errorf("the run cost %v", cost)
	}
}

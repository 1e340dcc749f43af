// Package sessions_test drives notify, ask, listen and their neighbours through the built bridge.
package sessions_test

import (
	"slices"
	"testing"

	"bridge/host/control"
	"bridge/host/sessions"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

type world struct{ *harness.World }

// stopped is a paired bridge with no daemon, whose agent echoes.
func stopped(t *testing.T) world {
	t.Parallel()
	return world{harness.New(t).WithFakeAgent()}
}

func started(t *testing.T) world {
	w := stopped(t)
	w.Start()
	return w
}

func (w world) spawn(args ...string) *harness.Process { return w.Spawn(w.Command(args...)) }

// state returns a session's state as the daemon reports it.
func (w world) state(name string) string {
	var live []sessions.Session
	_ = control.Call(w.T.Context(), w.Path("state"), sessions.ListMethod, nil, &live) // with no daemon, none is live
	if i := slices.IndexFunc(live, func(s sessions.Session) bool { return s.Name == name }); i >= 0 {
		return live[i].State
	}
	return sessions.Away
}

func (w world) waitState(name, state string) {
	w.T.Helper()
	w.Eventually(name+" to be "+state, func() bool { return w.state(name) == state })
}

// listen starts a listen, and waits until the daemon has it.
func (w world) listen(name string) *harness.Process {
	w.T.Helper()
	p := w.spawn("listen", "--session", name)
	w.waitState(name, sessions.Listening)
	return p
}

// ask starts an ask, and waits until its question is in the chat.
func (w world) ask(name, question string, flags ...string) (*harness.Process, faketg.Message) {
	w.T.Helper()
	p := w.spawn(append([]string{"ask", question, "--session", name}, flags...)...)
	return p, w.TG.WaitMessage("[" + name + "] " + question)
}

// ends checks how a command ends.
func (w world) ends(p *harness.Process, code int, stdout string) harness.Result {
	w.T.Helper()
	result := p.Wait()
	if result.Code != code || result.Stdout != stdout {
		w.T.Fatalf("%q ended with %+v, want %d and %q\n%s", p.Cmd.Args[1:], result, code, stdout, w.TG.Transcript())
	}
	return result
}

func (w world) runs(code int, stdout string, args ...string) harness.Result {
	w.T.Helper()
	return w.ends(w.spawn(args...), code, stdout)
}

// hasNothing checks that no message is kept for a session.
func (w world) hasNothing(name string) {
	w.T.Helper()
	w.Settle()
	w.runs(control.TimedOut, "", "listen", "--session", name, "--timeout", "0")
}

func (w world) daemon() control.Contact {
	w.T.Helper()
	contact, err := control.Find(w.Path("state"))
	w.Must(err)
	return contact
}

// count returns how many of the bot's messages have exactly this text.
func (w world) count(text string) int {
	return len(slices.DeleteFunc(w.TG.Texts(), func(other string) bool { return other != text }))
}

package sessions_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"bridge/host/control"
	"bridge/host/sessions"
	"bridge/host/store"
	"bridge/host/sys/proc"
)

func TestPast1000KeptMessagesTheSenderIsTold(t *testing.T) {
	w := started(t)
	w.runs(0, "", "notify", "--session", "api", "gone for a while")
	w.Stop().Alter(store.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
		INSERT INTO session_messages SELECT -i, 'api', 1, 0, 'old' FROM n`))
	w.Start()
	w.TG.WaitAfter(w.TG.Send("api: the last that fits"), "I keep this")
	w.TG.Press(w.TG.WaitAfter(w.TG.Send("api: one too many"), "too many unread"), "Send as chat")
	w.TG.WaitMessage("echo: api: one too many")
	w.runs(0, "old\n", "listen", "--session", "api")
	w.TG.WaitAfter(w.TG.Send("api: room again"), "is busy")
}

func TestPast2000WaitsACommandIsRefusedAndTheRestGoOn(t *testing.T) {
	w := started(t)
	const limit = 2000
	var waits sync.WaitGroup
	defer waits.Wait()
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	first := w.listen("first")
	for i := 1; i < limit; i++ {
		request := sessions.WaitRequest{
			ID: fmt.Sprint(i), Caller: sessions.Caller{Name: fmt.Sprint("s", i)}, Process: proc.Self(), Deadline: time.Now().Add(time.Hour),
		}
		waits.Go(func() { _ = control.Call(ctx, w.Path("state"), sessions.WaitMethod, request, nil) }) // the list shows a failure
		if i%100 == 0 {
			w.waitState(request.Caller.Name, sessions.Listening) // some systems queue few connections
		}
	}
	w.Eventually("all to wait", func() bool { return strings.Count(w.CLI("sessions").Stdout, "\n") == limit })
	w.Contains(w.runs(control.Failed, "", "ask", "One more?").Stderr, "2000", "limit")
	w.TG.WaitAfter(w.TG.Send("/loops"), "Listening: [first]")
	w.TG.Send("first: still here")
	w.ends(first, 0, "still here\n")
	w.runs(control.TimedOut, "", "listen", "--timeout", "0")
}

func TestOversizedInputIsRefusedAndNeverSentInPart(t *testing.T) {
	w := started(t)
	for _, command := range []string{"notify", "ask", "reply"} {
		cmd := w.Command(command)
		cmd.Stdin = strings.NewReader("start" + strings.Repeat("\n", 3*sessions.MaxText) + "end")
		w.Contains(w.ends(w.Spawn(cmd), control.Usage, "").Stderr, "over the limit")
	}
	if texts := w.TG.Texts(); len(texts) > 0 {
		t.Errorf("the chat has %q", texts)
	}
}

func TestAnOversizedRequestToTheDaemonIsRefusedByItsLimit(t *testing.T) {
	w := started(t)
	for _, size := range []int{control.MaxRequest, 4 * control.MaxRequest} {
		err := control.Call(t.Context(), w.Path("state"), sessions.ListMethod, strings.Repeat("x", size), nil)
		w.Contains(fmt.Sprint(err), "over the limit of 8 MB")
	}
	w.runs(0, "", "notify", "still here")
}

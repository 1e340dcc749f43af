package member

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/content/capture"
	"bridge/host/remote"
	"bridge/host/remote/link"
	"bridge/host/sessions"
	"bridge/host/store"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
)

// What this computer has to say is stored in its own inbox, under a key. Handling an event there is passing it to the
// hub, and it is done when the hub has stored it too.

const (
	// hubPatience is how long a terminal's prompt waits for the hub.
	hubPatience = time.Minute
	// A notice's sender waits for as long as the hub's own would, or for offlinePatience once the hub is gone.
	textPatience, filePatience, offlinePatience = 15 * time.Second, 2 * time.Minute, time.Second
	delayed                                     = "stored, and goes out when the hub can be reached"
)

var errNoHub = errors.New("the hub cannot be reached")

// call calls the hub, and again for as long as again accepts the failure. It waits for a link for as long as patience,
// or with 0 until ctx ends.
func (m *Member) call(ctx context.Context, patience time.Duration, again func(error) bool, method, dir string, result any, frames ...any) error {
	for failures := 0; ; failures++ {
		waiting, cancel := context.WithCancel(ctx)
		if patience > 0 {
			defer time.AfterFunc(patience, cancel).Stop()
		}
		var hub *link.Link
		reached := m.state.Until(waiting, func() bool { hub = m.hub; return hub.Works() })
		if cancel(); !reached {
			return cmp.Or(ctx.Err(), errNoHub)
		}
		if err := hub.Call(ctx, method, dir, result, frames...); !again(err) || !backoff.Sleep(ctx, backoff.Delay(failures, map[bool]time.Duration{true: 5 * time.Second, false: time.Minute}[isLost(err)])) {
			return cmp.Or(ctx.Err(), err)
		}
	}
}

func isLost(err error) bool { return errors.Is(err, link.ErrLost) }

// passes reports whether a call that has failed may succeed later.
func passes(err error) bool {
	return isLost(err) || fault.Code(err) == link.CodeLater || fault.Code(err) == remote.CodeNotYet
}

func (m *Member) online() (online bool) {
	m.state.Look(func() { online = m.hub.Works() })
	return online
}

// Handle handles an event of this computer's inbox.
func (m *Member) Handle(job *inbox.Job) error {
	key := fmt.Sprint(job.ID, ".", job.Seq)
	switch job.Name {
	case runs.RequestEvent, sessions.PromptEvent:
		job.Yield()
		return m.decide(job)
	case sessions.NotifyMethod:
		return forward(m, job, job.Name, func(r *sessions.NotifyRequest) []any { return []any{r} })
	case remote.CallMethod:
		return forward(m, job, job.Name, func(p *parcel) []any { return []any{p.Call, p.Request} })
	case sessions.TakenMethod:
		return forward(m, job, job.Name, func(r *sessions.Receipt) []any { return []any{r} })
	case sessions.ReplyEvent:
		return forward(m, job, sessions.ReplyMethod, func(r *sessions.ReplyRequest) []any { r.ID = key; return []any{r} })
	case sessions.TurnEvent:
		return forward(m, job, remote.TurnMethod, func(t *remote.Turn) []any { t.ID = key; return []any{t} })
	}
	return nil
}

// forward sends an event's data once those before it have gone. It holds up no request meanwhile.
func forward[T any](m *Member, job *inbox.Job, method string, frames func(*T) []any) error {
	var before <-chan struct{}
	done, data := make(chan struct{}), new(T)
	defer close(done)
	m.state.Look(func() { before, m.sending = m.sending, done })
	job.Yield()
	<-before
	if err := json.Unmarshal(job.Data, data); err != nil {
		return err
	}
	err := m.call(job.Context(), 0, passes, method, "", nil, frames(data)...)
	if job.Interrupted() {
		return err
	} else if err != nil {
		m.runs.Log.Warn("the hub has refused a message", "error", err)
	}
	for _, path := range link.Files(data) {
		job.Defer(store.All(), func() { _ = os.RemoveAll(filepath.Dir(*path)) })
	}
	return err
}

// decide puts a run's request, or a terminal's prompt, to the hub.
func (m *Member) decide(job *inbox.Job) error {
	var about struct {
		sessions.Prompted
		Run runs.Info `json:"run"`
	}
	if err := json.Unmarshal(job.Data, &about); err != nil {
		return err
	}
	return m.Sessions.Questions.Decide(job, about.ID, func(ctx context.Context, asked json.RawMessage) (json.RawMessage, error) {
		var request agent.Request
		var e *errand
		decision := new(*agent.Decision)
		switch err := json.Unmarshal(asked, &request); {
		case err != nil:
			return nil, err
		case job.Name == sessions.PromptEvent: // without a decision, the terminal shows it
			prompt := sessions.Prompt{Prompted: about.Prompted, Request: request}
			if !job.Resumed && !m.online() || m.call(ctx, hubPatience, isLost, sessions.PromptMethod, "", decision, prompt) != nil {
				return nil, nil
			}
		case m.state.Until(ctx, func() bool { e = m.errands[about.Run.Event]; return e != nil }): // after a restart, the hub sends it again
			*decision = new(m.ask(ctx, e, fmt.Sprintf("r%x", remote.ID(about.ID)), request))
		}
		return store.Encode(decision), nil
	})
}

// Notify stores a notice for the hub, and waits a while for it to be sent.
func (m *Member) Notify(ctx context.Context, run *runs.Active, r sessions.NotifyRequest) (string, error) {
	if run != nil && r.Notice.File != "" {
		return "", sessions.ErrRunsFile
	} else if run != nil {
		r.Caller = sessions.Caller{} // it speaks as the computer, and as none of its sessions
	}
	return m.keep(ctx, inbox.Event{Name: sessions.NotifyMethod, Key: sessions.NoticeEvent + r.ID, Data: &r})
}

// keep stores an event with copies of its files, and waits a while for the hub to take it. It says so if that has not happened.
func (m *Member) keep(ctx context.Context, event inbox.Event) (string, error) {
	known, err := inbox.First(m.runs.DB, inbox.ByKey(event.Key))
	patience := textPatience
	for _, path := range link.Files(event.Data) {
		if patience = filePatience; err == nil && known.ID == 0 {
			var content []byte
			content, err = os.ReadFile(*path)
			*path = filepath.Join(m.Builds.Dir, "outgoing", fmt.Sprint(remote.ID(event.Key)), filepath.Base(*path))
			err = cmp.Or(err, atomicfile.WriteAll(*path, content))
		}
	}
	if err != nil {
		return "", err
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	go func() {
		if m.state.Until(waiting, func() bool { return !m.hub.Works() }) && backoff.Sleep(waiting, offlinePatience) {
			cancel()
		}
	}()
	event.From = inbox.Owner
	handled, err := m.Sessions.Inbox.Deliver(waiting, event)
	if ctx.Err() == nil && err != nil && errors.Is(err, waiting.Err()) {
		return delayed, nil
	} else if handled.Error != "" {
		return "", errors.New(handled.Error)
	}
	return "", err
}

// Wait serves an ask or a listen by the hub, through any number of connections. The command keeps it meanwhile.
func (m *Member) Wait(ctx context.Context, r sessions.WaitRequest) (*sessions.Reply, error) {
	ctx, cancel := context.WithDeadline(ctx, r.Deadline.Add(5*time.Second))
	defer cancel()
	go func() {
		if m.state.Until(ctx, func() bool { return m.removed }) {
			cancel()
		}
	}()
	replied, removed := new(remote.Replied), false
	err := m.call(ctx, 0, passes, sessions.WaitMethod, filepath.Join(m.runs.Media, "sessions"), replied, waitFrom(r))
	switch m.state.Look(func() { removed = m.removed }); {
	case err != nil && removed:
		return nil, errors.New("this computer has been removed from its hub")
	case errors.Is(err, context.DeadlineExceeded):
		return nil, nil
	case err != nil:
		return nil, err
	case r.Reader.PID != 0 && !r.Reader.Alive():
		return nil, sessions.ErrUnheard
	}
	for i := range min(len(replied.Files), len(replied.Named)) {
		replied.Reply.Text = strings.ReplaceAll(replied.Reply.Text, replied.Named[i], replied.Files[i])
	}
	return replied.Reply, nil
}

// waitFrom is sent as a remote.Wait with the time that is left at that moment.
type waitFrom sessions.WaitRequest

func (r waitFrom) MarshalJSON() ([]byte, error) {
	return json.Marshal(remote.Wait{WaitRequest: sessions.WaitRequest(r), Left: time.Until(r.Deadline)})
}

// Taken stores for the hub that a reply has been printed. The hub gives that session no other until it has heard.
func (m *Member) Taken(_ context.Context, r sessions.Receipt) (struct{}, error) {
	m.Sessions.Inbox.Post(inbox.Event{Name: sessions.TakenMethod, From: inbox.Owner, Data: r})
	return struct{}{}, m.runs.DB.CatchUp()
}

// parcel is a run's call of send, as it is stored.
type parcel struct {
	Call    remote.Call
	Request capture.SendRequest
}

// Call has the hub serve one of our calls for a run. What the run sends is stored, so that it can go on without the
// hub. Any other call waits for that. Files in the result go among the run's attachments.
func (m *Member) Call(ctx context.Context, run *runs.Active, name string, args, result any) error {
	call := remote.Call{Errand: run.Event, Name: name}
	if request, ok := args.(*capture.SendRequest); ok {
		request.ID = rand.Text()
		_, err := m.keep(ctx, inbox.Event{Name: remote.CallMethod, Key: request.ID, Data: &parcel{call, *request}})
		return err
	}
	reads := slices.Contains([]string{"poll", "media"}, name)
	if reads {
		run.Grants.Lapse()
	}
	repeatable := reads || name == "directives" || name == "remember"
	return m.call(ctx, 0, func(err error) bool { return repeatable && isLost(err) || fault.Code(err) == remote.CodeNotYet },
		remote.CallMethod, run.Files, result, call, args)
}

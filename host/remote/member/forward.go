package member

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/sys/atomicfile"

	"bridge/host/agent"
	"bridge/host/agent/runs"
	"bridge/host/chat/inbox"
	"bridge/host/remote"
	"bridge/host/remote/link"
	"bridge/host/sessions"
	"bridge/host/store"
	"bridge/host/sys/backoff"
	"bridge/host/sys/fault"
)

// What this computer has to say is stored in its own inbox, under a key. Handling an event there is passing it to the
// hub, and it is done when the hub has stored it too.

const (
	// hubPatience is how long a call that is not stored waits for the hub.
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
		if err := hub.Call(ctx, method, dir, result, frames...); !again(err) || !backoff.Sleep(ctx, backoff.Delay(failures, 5*time.Second)) {
			return cmp.Or(ctx.Err(), err)
		}
	}
}

func isLost(err error) bool { return errors.Is(err, link.ErrLost) }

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
		return forward(m, job, job.Name, func(*sessions.NotifyRequest) {})
	case sessions.TakenMethod:
		return forward(m, job, job.Name, func(*sessions.Receipt) {})
	case sessions.ReplyEvent:
		return forward(m, job, sessions.ReplyMethod, func(r *sessions.ReplyRequest) { r.ID = key })
	case sessions.TurnEvent:
		return forward(m, job, remote.TurnMethod, func(t *remote.Turn) { t.ID = key })
	}
	return nil
}

// forward sends an event's data once those before it have gone. It holds up no request meanwhile.
func forward[T any](m *Member, job *inbox.Job, method string, complete func(*T)) error {
	var before <-chan struct{}
	done, data := make(chan struct{}), new(T)
	defer close(done)
	m.state.Look(func() { before, m.sending = m.sending, done })
	job.Yield()
	<-before
	if err := json.Unmarshal(job.Data, data); err != nil {
		return err
	}
	complete(data)
	err := m.call(job.Context(), 0, isLost, method, "", nil, data)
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

// Notify stores a notice for the hub, with a copy of its file, and waits a while for it to be sent.
func (m *Member) Notify(ctx context.Context, run *runs.Active, r sessions.NotifyRequest) (string, error) {
	if run != nil && r.Notice.File != "" {
		return "", sessions.ErrRunsFile
	} else if run != nil {
		r.Caller = sessions.Caller{} // it speaks as the computer, and as none of its sessions
	}
	event := inbox.Event{Name: sessions.NotifyMethod, From: inbox.Owner, Key: sessions.NoticeEvent + r.ID, Data: &r}
	if known, err := inbox.First(m.runs.DB, inbox.ByKey(event.Key)); err != nil {
		return "", err
	} else if source := r.Notice.File; source != "" && known.ID == 0 {
		r.Notice.File = filepath.Join(m.Builds.Dir, "outgoing", fmt.Sprint(remote.ID(r.ID)), filepath.Base(source))
		content, err := os.ReadFile(source)
		if err = cmp.Or(err, atomicfile.WriteAll(r.Notice.File, content)); err != nil {
			return "", err
		}
	}
	waiting, cancel := context.WithTimeout(ctx, map[bool]time.Duration{true: textPatience, false: filePatience}[r.Notice.File == ""])
	defer cancel()
	go func() {
		if m.state.Until(waiting, func() bool { return !m.hub.Works() }) && backoff.Sleep(waiting, offlinePatience) {
			cancel()
		}
	}()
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
	replied := new(remote.Replied)
	switch err := m.call(ctx, 0, isLost, sessions.WaitMethod, filepath.Join(m.runs.Media, "sessions"), replied, waitFrom(r)); {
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

// Call has the hub serve one of our calls for a run. Files in the result go among the run's attachments.
func (m *Member) Call(ctx context.Context, run *runs.Active, name string, args, result any) error {
	reads := slices.Contains([]string{"poll", "media"}, name)
	if reads {
		run.Grants.Lapse()
	}
	began := time.Now()
	again := func(err error) bool {
		return reads && isLost(err) || fault.Code(err) == remote.CodeNotYet && time.Since(began) < hubPatience
	}
	return m.call(ctx, hubPatience, again, remote.CallMethod, run.Files, result, remote.Call{Errand: run.Event, Name: name}, args)
}

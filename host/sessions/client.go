package sessions

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/control"
	"bridge/host/ops/autostart"
	"bridge/host/sys/duration"
	"bridge/host/sys/proc"
)

// The ends of a wait that brings no reply. Each carries its exit code.
var (
	ErrTimeout error = &control.Error{Exit: control.TimedOut, Message: "no reply came in time"}
	ErrStopped error = &control.Error{Exit: control.Stopped, Message: "the wait was stopped from the chat"}
)

// Configured, as a timeout, stands for TELEGRAM_ASK_TIMEOUT or TELEGRAM_LISTEN_TIMEOUT.
const Configured time.Duration = -1

const (
	defaultTimeout = 6 * time.Hour
	maxTimeout     = 366 * duration.Day
	// lateness is how long past its time a call goes on, in case the daemon is down or stuck just then.
	lateness = 15 * time.Second
)

// Client speaks for one session. It starts the daemon when there is none, and outlasts its crashes.
type Client struct {
	caller Caller
	cfg    *config.Config
}

// NewClient returns the client of the session with this name, or else of the one in TELEGRAM_SESSION,
// or else of the current folder.
func NewClient(name string) (_ *Client, err error) {
	c := &Client{cfg: &config.Config{}} // a run's agent is not meant to read .env
	if !control.InRun() {
		if c.cfg, err = config.Load(); err != nil {
			return nil, err
		}
	}
	c.caller.Agent, _ = strconv.Atoi(os.Getenv("CLAUDE_PID")) // unset for a script
	c.caller.Untagged = slices.Contains([]string{"1", "true", "yes"}, strings.ToLower(c.cfg.Get("TELEGRAM_NO_BROKER")))
	if c.caller.Name = cmp.Or(strings.TrimSpace(name), c.cfg.Get("TELEGRAM_SESSION")); c.caller.Name == "" {
		if c.caller.Dir, err = os.Getwd(); err == nil {
			c.caller.Dir, err = filepath.EvalSymlinks(c.caller.Dir)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot name the session after its folder, so give --session: %w", err)
		}
		c.caller.Name = oneLine(filepath.Base(c.caller.Dir))
	}
	return c, c.caller.check()
}

// oneLine makes anyone's name for something safe to print on a line.
func oneLine(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// Timeout reads the length of time that a flag or a setting with this name holds.
func Timeout(name, text string) (time.Duration, error) {
	timeout, err := duration.Parse(text, time.Second)
	if err != nil && !errors.Is(err, duration.ErrTooLong) {
		return 0, misuse("%s %v", name, err)
	}
	return min(timeout, maxTimeout), nil
}

// Notify sends a notice. When Telegram cannot be reached it is stored to be sent later, and delayed says why.
func (c *Client) Notify(ctx context.Context, notice Notice) (delayed string, err error) {
	if err := notice.check(); err != nil {
		return "", err
	}
	if notice.File != "" {
		if notice.File, err = sendable(notice.File); err != nil {
			return "", err
		}
	}
	return speak(ctx, NotifyMethod, NotifyRequest{ID: rand.Text(), Caller: c.caller, Notice: notice}, "message", uploadPatience+lateness)
}

// SendReply hands a reply to the daemon, and reports as Notify does.
func SendReply(ctx context.Context, r ReplyRequest) (delayed string, err error) {
	switch {
	case len(r.Text) > MaxText:
		return "", misuse("the reply is over the limit of 1 MB: send it with `bridge notify --file`")
	case r.Fallback == nil && strings.TrimSpace(r.Text) == "":
		return "", misuse("the reply is empty: give its text as arguments or on standard input")
	}
	r.ID = cmp.Or(r.ID, rand.Text())
	return speak(ctx, ReplyMethod, r, "reply", 2*time.Minute) // time to start a daemon, also a second time
}

// speak calls a method that sends something. It starts the daemon if need be, also after a crash.
func speak(ctx context.Context, method string, request any, what string, patience time.Duration) (delayed string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err = autostart.Persist(ctx, method, request, &delayed); errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the bridge does not answer, so the %s may not be stored: run `bridge doctor`", what)
	}
	return delayed, err
}

// sendable returns the absolute path of a file that Telegram can take.
func sendable(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", path)
	case info.Size() == 0:
		return "", fmt.Errorf("%s is empty, and Telegram takes no empty file", path)
	case info.Size() > telegram.MaxUpload:
		return "", fmt.Errorf("%s is over Telegram's limit of 50 MB", path)
	}
	return filepath.Abs(path)
}

// Ask asks a question, and gives its answer to take. Otherwise it returns ErrTimeout, ErrStopped or a failure.
// When ctx ends the question is withdrawn.
func (c *Client) Ask(ctx context.Context, q Question, timeout time.Duration, take func(Reply) error) error {
	if err := q.check(); err != nil {
		return err
	}
	return c.wait(ctx, &q, timeout, "TELEGRAM_ASK_TIMEOUT", take)
}

// Listen gives the session's next message to take, and ends as Ask does. Unless take succeeds, the message is kept.
func (c *Client) Listen(ctx context.Context, timeout time.Duration, take func(Reply) error) error {
	return c.wait(ctx, nil, timeout, "TELEGRAM_LISTEN_TIMEOUT", take)
}

func (c *Client) wait(ctx context.Context, q *Question, timeout time.Duration, setting string, take func(Reply) error) (err error) {
	if text := c.cfg.Get(setting); timeout == Configured && text == "" {
		timeout = defaultTimeout
	} else if timeout == Configured {
		if timeout, err = Timeout(setting, text); err != nil {
			return err
		}
	}
	request := WaitRequest{ID: rand.Text(), Caller: c.caller, Process: proc.Self(), Deadline: time.Now().Add(timeout), Question: q}
	if agent := c.caller.Agent; agent > 0 && proc.DescendsFrom(agent) { // a detached script only inherits the variable
		request.Reader = proc.Identify(agent)
	}
	waiting, cancel := context.WithTimeout(ctx, timeout+lateness)
	defer cancel()
	var reply *Reply
	switch err := autostart.Persist(waiting, WaitMethod, request, &reply); {
	case err != nil && (waiting.Err() == nil || ctx.Err() != nil):
		return err
	case reply == nil:
		return ErrTimeout
	case reply.Stopped:
		confirm(ctx, reply.Receipt)
		return ErrStopped
	}
	if err = take(*reply); err == nil {
		confirm(ctx, reply.Receipt)
	}
	return err
}

// confirm lets the daemon forget a reply. If that fails, a message may come twice, which beats failing a wait that worked.
func confirm(ctx context.Context, receipt Receipt) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lateness)
	defer cancel()
	_ = autostart.Persist(ctx, TakenMethod, receipt, nil)
}

package telegram

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/sys/backoff"
)

// The states of polling.
const (
	Starting     = "starting"
	Healthy      = "ok"
	Conflict     = "conflict"     // another program polls with this token
	Webhook      = "webhook"      // a webhook takes the updates
	Unauthorized = "unauthorized" // the token is wrong or revoked
	Stalled      = "stalled"      // a poll got no answer
	Unreachable  = "unreachable"
	NotStored    = "not_stored" // a batch could not be committed, so it stays with Telegram
)

// Health says how polling for updates is going.
type Health struct {
	State  string    `json:"state" enum:"starting,ok,conflict,webhook,unauthorized,stalled,unreachable,not_stored" doc:"How the latest poll went."`
	Since  time.Time `json:"since" doc:"When that state began."`
	LastOK time.Time `json:"last_ok,omitempty,omitzero" doc:"When a poll last succeeded."`
	Error  string    `json:"error,omitempty" doc:"The latest poll's error."`
}

// Identity is a bot's id and username.
type Identity struct {
	ID       int64  `json:"id"`
	Username string `json:"username"`
}

// Identify asks who the token belongs to.
func Identify(ctx context.Context, api API) (Identity, error) {
	me, err := Ask(ctx, api, "getMe", nil)
	return Identity{ID: me.Get("id").Int(), Username: me.Get("username").String()}, err
}

// MaxBatch is the most updates that Telegram gives in one poll.
const MaxBatch = 100

// ErrKeep, from Commit, leaves a batch with Telegram though nothing is wrong.
var ErrKeep = errors.New("keep the batch")

// PollConfig sets up a Poller.
type PollConfig struct {
	API  API
	Wait time.Duration // how long Telegram may hold a poll
	Log  *slog.Logger
	// Commit must store the raw updates. They are acknowledged only if it succeeds.
	Commit func(me Identity, updates []gjson.Result) error
	// Report, if set, gets the health after every poll.
	Report func(Health)
}

// Poller receives updates, and never gives up.
type Poller struct {
	PollConfig
	me      Identity
	offset  int64
	opening opening

	mu     sync.Mutex
	health Health
}

// NewPoller returns a poller that starts at the oldest update that Telegram holds.
func NewPoller(config PollConfig) *Poller {
	return &Poller{PollConfig: config, health: Health{State: Starting, Since: time.Now()}}
}

// Health returns how polling is going.
func (p *Poller) Health() Health {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.health
}

// Run polls until ctx ends.
func (p *Poller) Run(ctx context.Context) {
	// The first poll, and each after a failure, is short, so that health is soon known.
	wait := time.Duration(0)
	for failures := 0; ; {
		state, err := p.poll(ctx, wait)
		if ctx.Err() != nil {
			return
		}
		if state != "" {
			p.report(state, err)
		}
		if err == nil {
			failures, wait = 0, p.Wait
			continue
		}
		failures, wait = failures+1, time.Second
		limit := 10 * time.Second
		switch state {
		case Webhook:
			// Telegram keeps the queue when a webhook is removed.
			_, _ = Ask(ctx, p.API, "deleteWebhook", nil) // the next poll shows whether it worked
		case Conflict:
			limit = 2 * time.Second // the other program is taking messages meanwhile
		}
		if !backoff.Sleep(ctx, max(AsError(err).RetryAfter, backoff.Delay(failures, limit))) {
			return
		}
	}
}

// poll fetches and commits one batch. An empty state means that nothing was learnt.
func (p *Poller) poll(ctx context.Context, wait time.Duration) (state string, err error) {
	if p.me.ID == 0 {
		if p.me, err = Identify(ctx, p.API); err != nil {
			return classify(err), err
		}
	}
	const slack = 10 * time.Second
	began := time.Now().Round(0) // the wall clock, which goes on in sleep
	ctx, cancel := context.WithTimeout(ctx, wait+slack)
	defer cancel()
	result, err := p.API.Call(ctx, "getUpdates", Params{
		"offset": p.offset, "timeout": int(wait.Seconds()),
		// Telegram remembers this list from whichever program set it last.
		"allowed_updates": []string{"message", "edited_message", "callback_query"},
	})
	switch {
	case err == nil:
	case time.Since(began) > wait+slack+2*time.Second:
		return "", err // the computer slept
	case ctx.Err() != nil:
		return Stalled, err
	default:
		return classify(err), err
	}
	updates := result.Array()
	if len(updates) == 0 {
		return Healthy, nil
	}
	p.opening.mark(updates)
	if err := p.Commit(p.me, updates); errors.Is(err, ErrKeep) {
		backoff.Sleep(ctx, time.Second) // the next poll returns at once
		return Healthy, nil
	} else if err != nil {
		return NotStored, err
	}
	// Ids may start again lower, so the offset follows the batch even downwards.
	for _, update := range updates {
		if id := update.Get("update_id"); id.Exists() {
			p.offset = id.Int() + 1
		}
	}
	return Healthy, nil
}

func classify(err error) string {
	switch e := AsError(err); {
	case e.Status == http.StatusConflict && e.Says("webhook"):
		return Webhook
	case e.Status == http.StatusConflict:
		return Conflict
	case e.BadToken():
		return Unauthorized
	}
	return Unreachable
}

func (p *Poller) report(state string, err error) {
	now := time.Now()
	p.mu.Lock()
	before := p.health.State
	if state != before {
		p.health.State, p.health.Since = state, now
	}
	if err == nil {
		p.health.LastOK, p.health.Error = now, ""
	} else {
		p.health.Error = err.Error()
	}
	health := p.health
	p.mu.Unlock()

	switch {
	case state == before:
	case err != nil:
		p.Log.Warn("polling fails and is being retried", "state", state, "error", err)
	default:
		p.Log.Info("polling works")
	}
	if p.Report != nil {
		p.Report(health)
	}
}

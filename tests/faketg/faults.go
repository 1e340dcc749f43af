package faketg

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"
)

// Any stands for every method in Fail, Calls and WaitCall.
const Any = "*"

// Fault is a way for calls to go wrong. It lasts until it is cleared, unless Times limits it.
type Fault struct {
	refusal                   *refusal
	html, cutBefore, cutAfter bool
	delay                     time.Duration
	times                     int
	when                      func(Call) bool
}

// Status refuses calls with an HTTP status and its whole description, such as "Bad Request: chat not found".
func Status(code int, description string) Fault {
	return Fault{refusal: &refusal{status: code, description: description}}
}

// RetryAfter refuses calls with 429.
func RetryAfter(seconds int) Fault {
	f := Status(http.StatusTooManyRequests, fmt.Sprint("Too Many Requests: retry after ", seconds))
	f.refusal.parameters = object{"retry_after": seconds}
	return f
}

// Migrated refuses calls because their group has become the supergroup with this id.
func Migrated(to int64) Fault {
	f := Status(http.StatusBadRequest, "Bad Request: group chat was upgraded to a supergroup chat")
	f.refusal.parameters = object{"migrate_to_chat_id": to}
	return f
}

// BadGateway answers 502 with a proxy's HTML page, which repeats the path and so the token.
func BadGateway() Fault {
	f := Status(http.StatusBadGateway, "Bad Gateway")
	f.html = true
	return f
}

// Hang holds calls until the fault is cleared. Those whose client is still there then go ahead.
func Hang() Fault { return Delay(math.MaxInt64) }

// Delay holds each call for d, or until the fault is cleared, before it goes ahead.
func Delay(d time.Duration) Fault { return Fault{delay: d} }

// CutBefore drops the connection, and the call has no effect.
func CutBefore() Fault { return Fault{cutBefore: true} }

// CutAfter carries the call out, then drops the connection without an answer.
func CutAfter() Fault { return Fault{cutAfter: true} }

// Times limits the fault to the next n calls.
func (f Fault) Times(n int) Fault {
	f.times = n
	return f
}

// When limits the fault to the calls that match. The function must not use the server.
func (f Fault) When(match func(Call) bool) Fault {
	f.when = match
	return f
}

type activeFault struct {
	Fault
	method  string
	used    int
	cleared chan struct{}
}

// Fail makes calls of a method go wrong, and returns a function that clears the fault. Of several faults the oldest
// applies. A parked poll returns empty at once, so that the next one meets a fault of getUpdates.
func (b *Bot) Fail(method string, fault Fault) (clear func()) {
	defer b.lock()()
	f := &activeFault{Fault: fault, method: method, cleared: make(chan struct{})}
	b.faults = append(b.faults, f)
	if is("getUpdates", method) {
		b.queue.endPoll(nil)
	}
	return func() {
		defer b.lock()()
		if i := slices.Index(b.faults, f); i >= 0 {
			b.faults = slices.Delete(b.faults, i, i+1)
			close(f.cleared)
		}
	}
}

func is(method, pattern string) bool { return pattern == Any || pattern == method }

// faultFor returns the fault that a call meets, or one that does nothing.
func (b *Bot) faultFor(call *Call) activeFault {
	defer b.lock()()
	for _, f := range b.faults {
		if is(call.Method, f.method) && (f.times == 0 || f.used < f.times) && (f.when == nil || f.when(*call)) {
			f.used++
			return *f
		}
	}
	return activeFault{}
}

// SetWebhook acts as another program that sets a webhook: polls get 409 until deleteWebhook, or until url is "".
func (b *Bot) SetWebhook(url string) {
	defer b.lock()()
	if b.queue.webhook = url; url != "" {
		b.queue.endPoll(conflict("terminated by setWebhook request"))
	}
}

// Conflict acts as a second poller that parks once: it waits for the bot's poll to park, and ends it with 409.
func (b *Bot) Conflict() {
	b.s.t.Helper()
	b.until("a parked poll", func() bool { return b.queue.endPoll(secondPoller()) })
}

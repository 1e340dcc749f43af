package fakemodel

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

// The tokens that every successful reply reports.
const (
	InputTokens      = 10
	OutputTokens     = 20
	CacheWriteTokens = 100
	CacheReadTokens  = 1000
)

// Input holds a tool's arguments.
type Input = map[string]any

// Reply is one answer of the model. Its methods return a changed copy.
type Reply struct {
	blocks  []block
	status  int
	message string
	header  map[string]string
	byWord  bool
	pause   time.Duration
	release <-chan struct{}
}

type block struct {
	text, tool string
	input      Input
}

// Echo is the default handler: "echo: " and the user's latest text.
func Echo(r Request) Reply { return Text("echo: " + r.Text()) }

// Text answers with text.
func Text(text string) Reply { return Reply{blocks: []block{{text: text}}} }

// Tool calls a tool.
func Tool(name string, input Input) Reply { return Reply{blocks: []block{{tool: name, input: input}}} }

// Bash calls the shell tool.
func Bash(command string) Reply { return Tool("Bash", Input{"command": command}) }

// Hang never answers.
func Hang() Reply { return Text("").After(make(chan struct{})) }

// Error answers with an HTTP error. Claude Code retries 401, 429 and 5xx, so a lasting one belongs in Handle.
func Error(status int, message string) Reply { return Reply{status: status, message: message} }

// TooLong refuses the request as larger than the context window.
func TooLong() Reply {
	return Error(http.StatusBadRequest, "prompt is too long: 1200000 tokens > 1000000 maximum")
}

// UsageLimit refuses the request because the five-hour limit is spent. It needs SubscriptionEnv.
func UsageLimit(resets time.Time) Reply {
	return Error(http.StatusTooManyRequests, "usage limit reached").Used(1, resets)
}

// And adds the text and tool calls of other replies to this one.
func (r Reply) And(others ...Reply) Reply {
	for _, other := range others {
		r.blocks = slices.Concat(r.blocks, other.blocks)
	}
	return r
}

// Slow streams text word by word, with a pause after each, which may be zero.
func (r Reply) Slow(pause time.Duration) Reply {
	r.byWord, r.pause = true, pause
	return r
}

// After holds the reply back until release is closed.
func (r Reply) After(release <-chan struct{}) Reply {
	r.release = release
	return r
}

// Header adds a response header.
func (r Reply) Header(name, value string) Reply {
	header := map[string]string{}
	maps.Copy(header, r.header)
	header[name] = value
	r.header = header
	return r
}

// Used reports the share of the five-hour limit that is spent, from 0 to 1. It needs SubscriptionEnv.
func (r Reply) Used(share float64, resets time.Time) Reply {
	const prefix = "anthropic-ratelimit-unified-"
	status, when := "allowed", fmt.Sprint(resets.Unix())
	if share >= 1 {
		status = "rejected"
	}
	return r.Header(prefix+"status", status).Header(prefix+"reset", when).
		Header(prefix+"representative-claim", "five_hour").
		Header(prefix+"5h-status", status).Header(prefix+"5h-reset", when).
		Header(prefix+"5h-utilization", fmt.Sprint(share))
}

// Overage reports that the five-hour limit is spent, and that use goes on as paid. It needs SubscriptionEnv.
func (r Reply) Overage(resets time.Time) Reply {
	return r.Used(1, resets).Header("anthropic-ratelimit-unified-overage-status", "allowed")
}

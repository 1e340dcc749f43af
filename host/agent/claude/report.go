package claude

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"bridge/host/agent"

	"github.com/tidwall/gjson"
)

const (
	defaultCommandTimeout = 2 * time.Minute // Claude Code's own
	callTimeout           = 5 * time.Minute // for an MCP tool
	maxLeadIn             = 160             // characters
)

// report turns a turn's output into events and a Result.
type report struct {
	emit   func(agent.Event)
	result agent.Result

	streamed strings.Builder          // the text block being written
	shown    int                      // how much of it the latest event held
	blocks   []string                 // the finished text blocks that belong to the answer
	last     string                   // the latest finished text block
	leads    bool                     // no tool call has followed it yet
	commands map[string]time.Duration // the timeouts of shell commands under way, by tool use id
	usedTool bool
	counted  agent.Usage   // by the results so far
	context  int64         // the tokens of the latest request
	earlier  []string      // the answers of the results so far
	retry    time.Duration // the announced pause before a retry
	refusals int           // logins refused in a row
	apiError string
	spent    bool // a usage limit is spent
}

func newReport(onEvent func(agent.Event)) report {
	if onEvent == nil {
		onEvent = func(agent.Event) {}
	}
	return report{emit: onEvent, commands: map[string]time.Duration{}}
}

func (r *report) fail(code, detail string) { r.result.Code, r.result.Detail = code, detail }

// allowance is how long the process has good reason to be silent.
func (r *report) allowance() time.Duration {
	longest := r.retry
	for _, timeout := range r.commands {
		longest = max(longest, timeout)
	}
	return longest
}

// system reads a system line, and reports whether it begins the turn.
func (r *report) system(m message) bool {
	switch m.Get("subtype").Str {
	case "init":
		r.result.Model = m.Get("model").Str
		return true
	case "status":
		if m.Get("status").Str == "compacting" {
			r.emit(agent.Event{Kind: "compact"})
		}
	case "api_retry":
		r.retry = time.Duration(agent.Amount(m.Get("retry_delay_ms"))) * time.Millisecond
		cause := m.Get("error").Str
		if cause == "authentication_failed" {
			// The first retry may renew a token. The nine after it only take three minutes to fail.
			if r.refusals++; r.refusals > 1 {
				r.fail(agent.CodeLogin, "the API refused the login with HTTP "+m.Get("error_status").Raw)
				return false
			}
		}
		r.emit(agent.Event{Kind: "retry", Detail: cause})
	}
	return false
}

func (r *report) stream(m message) {
	// The tokens are counted as they go, in case the process does not live to report them.
	event, usage := m.Get("event"), &r.result.Usage
	switch event.Get("type").Str {
	case "message_start":
		used, before := event.Get("message.usage"), *usage
		usage.Input += agent.Count(used.Get("input_tokens"))
		usage.CacheRead += agent.Count(used.Get("cache_read_input_tokens"))
		usage.CacheWrite += agent.Count(used.Get("cache_creation_input_tokens"))
		r.context = usage.Input + usage.CacheRead + usage.CacheWrite - before.Input - before.CacheRead - before.CacheWrite
	case "message_delta":
		usage.Output += agent.Count(event.Get("usage.output_tokens"))
	case "content_block_start":
		r.streamed.Reset()
		r.shown = 0
	case "content_block_delta":
		// An event holds the whole block, so one for each piece would cost the square of its length.
		r.streamed.WriteString(event.Get("delta.text").Str)
		if size := r.streamed.Len(); size-r.shown > size/200 {
			r.shown = size
			r.emit(agent.Event{Kind: "text", Text: r.streamed.String()})
		}
	}
}

func (r *report) assistant(m message) {
	model := m.Get("message.model").Str
	if model == "<synthetic>" {
		r.apiError = m.Get("error").Str
		return
	}
	r.retry, r.refusals = 0, 0
	own := m.Get("parent_tool_use_id").Str == "" // not a subagent's
	if own {
		r.result.Model = cmp.Or(model, r.result.Model)
	}
	for _, block := range m.Get("message.content").Array() {
		switch kind := block.Get("type").Str; {
		case kind == "text" && own:
			r.text(block.Get("text").Str)
		case kind == "tool_use":
			r.toolUse(block, own)
		}
	}
}

func (r *report) text(text string) {
	if text != r.streamed.String()[:r.shown] {
		r.emit(agent.Event{Kind: "text", Text: text})
	}
	r.streamed.Reset()
	r.shown = 0
	if strings.TrimSpace(text) != "" {
		r.blocks, r.last, r.leads = append(r.blocks, text), text, true
	}
}

func (r *report) toolUse(block gjson.Result, own bool) {
	tool, input := block.Get("name").Str, block.Get("input")
	detail := subject(tool, input)
	if actions[tool] == agent.Shell {
		timeout := time.Duration(agent.Amount(input.Get("timeout"))) * time.Millisecond
		r.commands[block.Get("id").Str] = cmp.Or(timeout, defaultCommandTimeout)
	} else if strings.HasPrefix(tool, "mcp__") {
		r.commands[block.Get("id").Str] = callTimeout
	}
	if own && r.leads && isLeadIn(r.last, ownCall(tool, detail)) {
		r.blocks = r.blocks[:len(r.blocks)-1]
	}
	r.leads, r.usedTool = r.leads && !own, true
	if tool != toolTodo {
		r.emit(agent.Event{Kind: "tool", Tool: strings.ReplaceAll(strings.TrimPrefix(tool, "mcp__"), "__", " "), Action: actions[tool], Detail: detail})
	} else if own {
		event := agent.Event{Kind: "todo"}
		for _, todo := range input.Get("todos").Array() {
			state := map[string]string{"in_progress": "doing", "completed": "done"}[todo.Get("status").Str]
			event.Todo = append(event.Todo, agent.Todo{Text: todo.Get("content").Str, State: cmp.Or(state, "open")})
		}
		r.emit(event)
	}
}

// isLeadIn reports whether text only announces the call that follows it, as "Let me look." does. Before a call
// that merely records or delivers something, even one short line is likely to be the answer.
func isLeadIn(text, call string) bool {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "\n") || utf8.RuneCountInString(text) > maxLeadIn {
		return false
	}
	return strings.HasSuffix(text, ":") || !slices.Contains([]string{"note", "remind", "send"}, call)
}

func (r *report) answer() string {
	blocks := r.blocks
	if r.streamed.Len() > 0 {
		blocks = append(blocks, r.streamed.String())
	}
	all := append(slices.Clone(r.earlier), cmp.Or(strings.Join(blocks, "\n\n"), r.last))
	return strings.Join(slices.DeleteFunc(all, func(text string) bool { return text == "" }), "\n\n")
}

// goOn begins a further answer, for which the turn is still waiting.
func (r *report) goOn(keep bool) {
	if keep {
		r.earlier = []string{r.answer()}
	}
	r.blocks, r.last, r.leads = nil, "", false
	r.fail("", "")
}

// limits reads the state of a subscription, and reports whether it goes on as paid extra usage.
func (r *report) limits(info gjson.Result) (overage bool) {
	r.spent, r.result.ResetsAt, r.result.Limits = info.Get("status").Str == "rejected", time.Time{}, nil
	if r.spent {
		r.result.ResetsAt = agent.Moment(info.Get("resetsAt"))
	}
	for name, window := range info.Get("unifiedWindows").ForEach {
		limit := agent.Limit{Window: name.Str, Utilization: agent.Amount(window.Get("utilization")), ResetsAt: agent.Moment(window.Get("resetsAt"))}
		r.result.Limits = append(r.result.Limits, limit)
	}
	overage = info.Get("isUsingOverage").Bool()
	r.spent = r.spent && !overage
	return overage
}

func (r *report) finish(m message) {
	usage := &r.counted
	for _, model := range m.Get("model_usage_since_last_result").ForEach {
		usage.Input += agent.Count(model.Get("inputTokens"))
		usage.Output += agent.Count(model.Get("outputTokens"))
		usage.CacheRead += agent.Count(model.Get("cacheReadInputTokens"))
		usage.CacheWrite += agent.Count(model.Get("cacheCreationInputTokens"))
		usage.CostUSD += agent.Amount(model.Get("costUSD"))
	}
	r.result.Usage = r.counted
	text := m.Get("result").Str
	if m.Get("is_error").Bool() {
		r.fail(r.classify(m), cmp.Or(text, m.Get("errors.0").Str, m.Get("subtype").Str))
	} else if r.last == "" {
		r.last = text
	}
}

func (r *report) classify(result message) string {
	status, reason := result.Get("api_error_status").Int(), result.Get("terminal_reason").Str
	switch {
	case result.Get("startup_failure_reason").Str == "resume_target_not_found":
		return agent.CodeStaleResume
	case strings.HasPrefix(reason, "aborted"):
		return agent.CodeStopped
	case reason == "prompt_too_long" || reason == "blocking_limit" || status == http.StatusRequestEntityTooLarge:
		return agent.CodeTooLong
	case r.apiError == "authentication_failed":
		return agent.CodeLogin
	case r.apiError == "billing_error" || result.Get("api_error").Str == "usage_limit_reached",
		r.spent && (status == 0 || status == http.StatusTooManyRequests):
		return agent.CodeUsageLimit
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return agent.CodeRejected
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return agent.CodeOverloaded
	}
	return agent.CodeFailed
}

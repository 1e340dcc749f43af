package codex

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
)

// turn is the state of one message being answered.
type turn struct {
	*toolkit.Turn
	server    *server
	thread    string
	configDir string
	ended     chan gjson.Result

	mu       sync.Mutex
	id       string
	result   agent.Result
	answers  []string
	last     string // its latest words, also on the way
	streamed strings.Builder
	shown    int
	total    int64                        // the thread's tokens so far, by which a repeated count is known
	patches  map[string]chan gjson.Result // by item. A request may overtake the notice of what it is about.
}

func newTurn(kit *toolkit.Turn, server *server, thread, configDir string) *turn {
	return &turn{Turn: kit, server: server, thread: thread, configDir: configDir, ended: make(chan gjson.Result, 1), patches: map[string]chan gjson.Result{}}
}

func textInput(text string) []object { return []object{{"type": "text", "text": text}} }

func (t *turn) take(instructions string) agent.Result {
	// A resumed thread ignores new developer instructions. Codex adds this context only when it has changed.
	method, params := "turn/start", object{
		"threadId": t.thread, "input": textInput(t.Prompt()), "additionalContext": object{"bridge": object{"kind": "application", "value": instructions}},
	}
	if t.Input.Command { // the only one is /compact
		method, params = "thread/compact/start", object{"threadId": t.thread}
		t.Emit(agent.Event{Kind: "compact"})
	}
	started, err := t.server.call(t, method, params)
	var end gjson.Result
	if err == nil {
		select {
		case end = <-t.ended:
		case <-t.server.conn.Done():
			err = t.server.epitaph()
		case <-t.Done():
			err = t.Err()
		}
	}
	if t.Err() != nil && !end.Exists() {
		t.interrupt(started.Get("turn.id").Str)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	result := t.result
	if result.Text = cmp.Or(strings.Join(t.answers, "\n\n"), t.streamed.String(), t.last); err != nil {
		failure := toolkit.Failure(err)
		result.Code, result.Detail = failure.Code, failure.Detail
	} else if end.Get("status").Str != "completed" {
		result.Code, result.Detail = classify(end), end.Get("error.message").Str
	}
	return result
}

// interrupt ends the turn, or else the process.
func (t *turn) interrupt(id string) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if _, err := t.server.call(ctx, "turn/interrupt", object{"threadId": t.thread, "turnId": id}); err == nil {
		select {
		case <-t.ended:
			return
		case <-ctx.Done():
		}
	}
	t.server.stop()
}

func classify(end gjson.Result) string {
	info := end.Get("error.codexErrorInfo")
	status := info.Get("*.httpStatusCode").Int()
	switch {
	case end.Get("status").Str == "interrupted":
		return agent.CodeStopped
	case info.Str == "unauthorized" || status == http.StatusUnauthorized:
		return agent.CodeLogin
	case info.Str == "usageLimitExceeded" || strings.HasSuffix(info.Str, "SpendLimitExceeded"):
		return agent.CodeUsageLimit
	case info.Str == "contextWindowExceeded":
		return agent.CodeTooLong
	case info.Str == "badRequest" || info.Str == "modelNotFound" || status == http.StatusBadRequest:
		return agent.CodeRejected
	case strings.Contains("serverOverloaded rateLimitExceeded internalServerError", cmp.Or(info.Str, "?")) ||
		status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return agent.CodeOverloaded
	}
	return agent.CodeFailed
}

// handle takes a request or a notification of Codex's.
func (t *turn) handle(method string, params gjson.Result) (any, error) {
	t.Post(func() {})
	switch method {
	case "item/tool/call":
		defer t.steer(params)
		return t.use(params), nil
	case "item/fileChange/requestApproval":
		defer t.steer(params)
		return object{"decision": map[bool]string{true: "accept", false: "decline"}[t.patch(params) == nil]}, nil
	case "item/commandExecution/requestApproval": // its own shell is off
		return object{"decision": "decline"}, nil
	case "item/tool/requestUserInput":
		return t.ask(params), nil
	}
	return nil, t.observe(method, params)
}

// steer hands over what the owner has said meanwhile. Codex is waiting for our answer, so the turn cannot have ended.
func (t *turn) steer(params gjson.Result) {
	for _, m := range t.Steering() {
		t.Input.Grants.AddLinks(m.Links...)
		steer := object{"threadId": t.thread, "expectedTurnId": params.Get("turnId").Str, "clientUserMessageId": m.ID, "input": textInput(m.Text)}
		if _, err := t.server.call(t, "turn/steer", steer); err != nil {
			t.mu.Lock()
			t.result.Unheard = true
			t.mu.Unlock()
		}
	}
}

func (t *turn) use(params gjson.Result) object {
	blocks, err := t.Use(params.Get("tool").Str, params.Get("arguments"))
	if err != nil {
		blocks = []toolkit.Block{{Text: err.Error()}}
	}
	var items []object
	for _, block := range blocks {
		if block.Data != nil {
			items = append(items, object{"type": "inputImage", "imageUrl": "data:" + block.Kind + ";base64," + base64.StdEncoding.EncodeToString(block.Data)})
		} else {
			items = append(items, object{"type": "inputText", "text": block.Text})
		}
	}
	return object{"success": err == nil, "contentItems": items}
}

// changesOf needs t.mu.
func (t *turn) changesOf(item string) chan gjson.Result {
	if t.patches[item] == nil {
		t.patches[item] = make(chan gjson.Result, 1)
	}
	return t.patches[item]
}

// patch decides by every path that a patch names, since an accepted one writes anywhere.
func (t *turn) patch(params gjson.Result) error {
	t.mu.Lock()
	announced := t.changesOf(params.Get("itemId").Str)
	t.mu.Unlock()
	var changes gjson.Result
	select {
	case changes = <-announced:
		announced <- changes // it may ask again, after its sandbox has refused
	case <-t.Done():
	case <-time.After(10 * patience):
	}
	var paths, diffs []string
	for _, change := range changes.Array() {
		diff, sign := change.Get("diff").Str, map[string]string{"add": "+", "delete": "-"}[change.Get("kind.type").Str]
		paths, diffs = append(paths, change.Get("path").Str), append(diffs, sign+strings.ReplaceAll(strings.TrimSuffix(diff, "\n"), "\n", "\n"+sign))
		if to := change.Get("kind.move_path").Str; to != "" {
			paths = append(paths, to)
		}
	}
	err := t.Edit("apply_patch", paths, strings.Join(diffs, "\n"), t.configDir)
	if err == nil {
		t.Runs(params.Get("itemId").Str)
	}
	return err
}

func (t *turn) ask(params gjson.Result) object {
	r, asked := agent.Request{Kind: "question", Action: agent.Tool, Tool: "request_user_input"}, params.Get("questions").Array()
	for _, q := range asked {
		question := agent.Question{Question: q.Get("question").Str, Header: q.Get("header").Str, Options: []agent.Option{}}
		for _, option := range q.Get("options").Array() {
			question.Options = append(question.Options, agent.Option{Label: option.Get("label").Str, Description: option.Get("description").Str})
		}
		r.Questions = append(r.Questions, question)
	}
	d, _ := t.Decide(t, r, agent.Asked, agent.Free) // a refusal is an answer too
	answers := object{}
	for _, q := range asked {
		answers[q.Get("id").Str] = object{"answers": []string{cmp.Or(d.Answers[q.Get("question").Str], d.Message)}}
	}
	return object{"answers": answers}
}

// observe records a notification.
func (t *turn) observe(method string, params gjson.Result) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch item := params.Get("item"); method {
	case "turn/started":
		t.id = params.Get("turn.id").Str
		t.Ended(agent.Unasked) // it asks before each patch, and has our shell
	case "turn/completed":
		if params.Get("turn.id").Str == t.id && len(t.ended) == 0 {
			t.ended <- params.Get("turn")
		}
	case "item/started":
		if changes := t.changesOf(item.Get("id").Str); item.Get("type").Str == "fileChange" && len(changes) == 0 {
			changes <- item.Get("changes")
		} else if item.Get("type").Str == "webSearch" {
			t.Input.Grants.Lapse()
			t.Emit(agent.Event{Kind: "tool", Action: agent.Fetch, Tool: "web_search", Detail: item.Get("query").Str})
		}
	case "item/agentMessage/delta":
		// An event holds the whole text, so one for each piece would cost the square of its length.
		if t.streamed.WriteString(params.Get("delta").Str); t.streamed.Len()-t.shown > t.streamed.Len()/200 {
			t.shown = t.streamed.Len()
			t.Emit(agent.Event{Kind: "text", Text: t.streamed.String()})
		}
	case "item/completed":
		if t.Ended(item.Get("id").Str); item.Get("type").Str == "agentMessage" {
			t.said(item)
		}
	case "turn/plan/updated":
		event := agent.Event{Kind: "todo"}
		for _, step := range params.Get("plan").Array() {
			state := map[string]string{"inProgress": "doing", "completed": "done"}[step.Get("status").Str]
			event.Todo = append(event.Todo, agent.Todo{Text: step.Get("step").Str, State: cmp.Or(state, "open")})
		}
		t.Emit(event)
	case "thread/tokenUsage/updated":
		t.count(params)
	case "account/rateLimits/updated":
		t.limits(params.Get("rateLimits"))
	case "error":
		if params.Get("willRetry").Bool() {
			t.Emit(agent.Event{Kind: "retry", Detail: params.Get("error.message").Str})
		}
	default:
		return errors.ErrUnsupported
	}
	return nil
}

// said keeps a message for the answer, unless it only comments on the work. A question that does not wait is part of that.
func (t *turn) said(item gjson.Result) {
	text := item.Get("text").Str
	for _, q := range item.Get("questions").Array() {
		if title := q.Get("title").Str; !strings.Contains(text, title) {
			text += "\n\n" + title
			for _, option := range q.Get("options").Array() {
				text += "\n- " + option.String()
			}
		}
	}
	t.streamed.Reset()
	if t.shown, t.last = 0, strings.TrimSpace(text); t.last != "" && (item.Get("phase").Str != "commentary" || item.Get("delivery").Str == "async") {
		t.answers = append(t.answers, t.last)
	}
	t.Emit(agent.Event{Kind: "text", Text: t.last})
}

func (t *turn) count(params gjson.Result) {
	counts := params.Get("tokenUsage")
	total, last, used := agent.Count(counts.Get("total.totalTokens")), counts.Get("last"), &t.result.Usage
	if params.Get("turnId").Str != t.id || total == t.total {
		return
	}
	read, written := agent.Count(last.Get("cachedInputTokens")), agent.Count(last.Get("cacheWriteInputTokens"))
	t.total, used.CacheRead, used.CacheWrite = total, used.CacheRead+read, used.CacheWrite+written
	used.Input, used.Output = used.Input+max(0, agent.Count(last.Get("inputTokens"))-read-written), used.Output+agent.Count(last.Get("outputTokens"))
	if window := agent.Count(counts.Get("modelContextWindow")); window > 0 {
		t.result.Context = int(min(100, max(1, 100*agent.Count(last.Get("totalTokens"))/window)))
	}
}

func (t *turn) limits(all gjson.Result) {
	for _, window := range all.Get("[primary,secondary]").Array() {
		minutes, resets := window.Get("windowDurationMins").Int(), agent.Moment(window.Get("resetsAt"))
		if name := map[int64]string{300: "five_hour", 10080: "seven_day"}[minutes]; name != "" {
			t.result.Limits = append(slices.DeleteFunc(t.result.Limits, func(l agent.Limit) bool { return l.Window == name }),
				agent.Limit{Window: name, Utilization: agent.Amount(window.Get("usedPercent")) / 100, ResetsAt: resets})
		}
		if agent.Amount(window.Get("usedPercent")) >= 100 && resets.After(t.result.ResetsAt) {
			t.result.ResetsAt = resets
		}
	}
}

package fakemodel

import (
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Request is one call that Claude Code made. Its parts are decoded on demand, which keeps benchmarks honest.
type Request struct {
	Body   []byte
	Header http.Header
	Time   time.Time
}

// ToolResult is what a tool gave back to the model.
type ToolResult struct {
	Text    string
	IsError bool
}

// Model returns the model asked for.
func (r Request) Model() string { return gjson.GetBytes(r.Body, "model").Str }

// System returns the system prompt.
func (r Request) System() string {
	return strings.Join(texts(gjson.GetBytes(r.Body, "system")), "\n")
}

// Tools returns the names of the tools on offer.
func (r Request) Tools() []string {
	var names []string
	for _, name := range gjson.GetBytes(r.Body, "tools.#.name").Array() {
		names = append(names, name.Str)
	}
	return names
}

// Contains reports whether text is in any string of the request: the model would have seen it.
func (r Request) Contains(text string) bool { return contains(gjson.ParseBytes(r.Body), text) }

// Text returns the user's latest text, or "".
func (r Request) Text() string {
	all := r.Texts()
	if len(all) == 0 {
		return ""
	}
	return all[len(all)-1]
}

// Texts returns all that the user said in the conversation, oldest first, without Claude Code's own reminders.
func (r Request) Texts() []string {
	var said []string
	for _, content := range gjson.GetBytes(r.Body, `messages.#(role=="user")#.content`).Array() {
		for _, text := range texts(content) {
			if !strings.HasPrefix(text, "<system-reminder>") && !strings.HasPrefix(text, "[Request interrupted") {
				said = append(said, text)
			}
		}
	}
	return said
}

// ToolResults returns the results of the tools that the model's previous reply called, in the order of the calls.
func (r Request) ToolResults() []ToolResult {
	var calls []gjson.Result
	byID := map[string]ToolResult{}
	for _, message := range gjson.GetBytes(r.Body, "messages").Array() {
		if message.Get("role").Str == "assistant" {
			calls = message.Get(`content.#(type=="tool_use")#.id`).Array()
		}
		for _, block := range message.Get(`content.#(type=="tool_result")#`).Array() {
			text := strings.Join(texts(block.Get("content")), "\n")
			byID[block.Get("tool_use_id").Str] = ToolResult{Text: text, IsError: block.Get("is_error").Bool()}
		}
	}
	var results []ToolResult
	for _, id := range calls {
		results = append(results, byID[id.Str])
	}
	return results
}

// texts returns the text of content, which is a string or a list of blocks.
func texts(content gjson.Result) []string {
	if content.Type == gjson.String {
		return []string{content.Str}
	}
	var all []string
	for _, text := range content.Get(`#(type=="text")#.text`).Array() {
		all = append(all, text.Str)
	}
	return all
}

func contains(value gjson.Result, text string) bool {
	if value.Type != gjson.JSON {
		return strings.Contains(value.Str, text)
	}
	found := false
	value.ForEach(func(_, child gjson.Result) bool {
		found = contains(child, text)
		return !found
	})
	return found
}

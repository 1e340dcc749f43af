package fakemodel

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// response writes a Reply in the API's wire format. Write errors are dropped: the client may leave at any time.
type response struct {
	w             http.ResponseWriter
	gone, closing <-chan struct{}
}

func (o response) send(request Request, reply Reply) {
	if reply.release != nil && !await(o, reply.release) {
		return
	}
	for name, value := range reply.header {
		o.w.Header().Set(name, value)
	}
	o.w.Header().Set("request-id", "req_"+rand.Text())
	if reply.status != 0 {
		o.json(reply.status, object{"type": "error", "error": object{"type": errorType(reply.status), "message": reply.message}})
		return
	}
	content, stop := []object{}, "end_turn"
	for _, b := range reply.blocks {
		if b.tool == "" {
			content = append(content, object{"type": "text", "text": b.text})
			continue
		}
		if b.input == nil {
			b.input = Input{}
		}
		content = append(content, object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": b.tool, "input": b.input})
		stop = "tool_use"
	}
	message := object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": request.Model(),
		"content": content, "stop_reason": stop,
		"usage": object{
			"input_tokens": InputTokens, "output_tokens": OutputTokens,
			"cache_creation_input_tokens": CacheWriteTokens, "cache_read_input_tokens": CacheReadTokens,
		},
	}
	if !gjson.GetBytes(request.Body, "stream").Bool() {
		o.json(http.StatusOK, message)
		return
	}
	o.w.Header().Set("Content-Type", "text/event-stream")
	message["content"], message["stop_reason"] = []object{}, nil
	o.event("message_start", object{"message": message})
	for index, block := range content {
		if !o.block(index, block, reply) {
			return
		}
	}
	o.event("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}})
	o.event("message_stop", object{})
}

// block streams one content block and reports whether the client is still there.
func (o response) block(index int, block object, reply Reply) bool {
	var deltas []object
	if text, ok := block["text"].(string); ok {
		pieces := []string{text}
		if reply.byWord {
			pieces = strings.SplitAfter(text, " ")
		}
		for _, piece := range pieces {
			deltas = append(deltas, object{"type": "text_delta", "text": piece})
		}
		block["text"] = ""
	} else {
		deltas = []object{{"type": "input_json_delta", "partial_json": encode(block["input"])}}
		block["input"] = object{}
	}
	o.event("content_block_start", object{"index": index, "content_block": block})
	for _, delta := range deltas {
		o.event("content_block_delta", object{"index": index, "delta": delta})
		if reply.pause > 0 && (http.NewResponseController(o.w).Flush() != nil || !await(o, time.After(reply.pause))) {
			return false
		}
	}
	o.event("content_block_stop", object{"index": index})
	return true
}

func (o response) event(kind string, data object) {
	data["type"] = kind
	_, _ = fmt.Fprintf(o.w, "event: %s\ndata: %s\n\n", kind, encode(data))
}

func (o response) json(status int, body object) {
	o.w.Header().Set("Content-Type", "application/json")
	o.w.WriteHeader(status)
	_, _ = fmt.Fprint(o.w, encode(body))
}

func await[T any](o response, ready <-chan T) bool {
	select {
	case <-ready:
		return true
	case <-o.gone:
	case <-o.closing:
	}
	return false
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("fakemodel: a scripted tool input is not JSON: %v", err))
	}
	return string(data)
}

func errorType(status int) string {
	return cmp.Or(map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
		404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
	}[status], "api_error")
}

package fakemodel

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// Codex speaks the Responses API, and Gemini CLI its own. A Request of theirs is put into the form of the Messages API, and
// a Reply's tools into theirs, so one script serves every engine.

// OtherEnv returns what Env lacks for Codex and Gemini CLI, and writes their settings into the scratch home.
func (s *Server) OtherEnv() []string {
	for name, settings := range map[string]string{
		".codex/config.toml": fmt.Sprintf("model_provider = 'mock'\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n"+
			"[features]\nplugins = false\napps = false\n[model_providers.mock]\nname = 'mock'\nbase_url = '%s/v1'\nwire_api = 'responses'\n"+
			"env_key = 'MOCK_KEY'\nrequest_max_retries = 0\nstream_max_retries = 0\n", s.URL),
		".gemini/settings.json": `{"privacy":{"usageStatisticsEnabled":false},"tools":{"useRipgrep":false},
			"general":{"enableAutoUpdate":false,"enableAutoUpdateNotification":false}}`,
	} {
		path := filepath.Join(s.Home, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(settings), 0o600)); err != nil {
			s.t.Fatal(err)
		}
	}
	return []string{"MOCK_KEY=dummy-key", "GEMINI_API_KEY=dummy-key", "GOOGLE_GEMINI_BASE_URL=" + s.URL, "GEMINI_MODEL=gemini-2.5-pro"}
}

type conversation []object

func (c *conversation) add(role string, block object) {
	if n := len(*c); n > 0 && role == "assistant" && (*c)[n-1]["role"] == role {
		(*c)[n-1]["content"] = append((*c)[n-1]["content"].([]object), block)
	} else {
		*c = append(*c, object{"role": role, "content": []object{block}})
	}
}

func (c *conversation) say(role, text string) {
	if !strings.HasPrefix(text, "<") && !strings.HasPrefix(text, "[bridge") { // those are the engine's own
		c.add(role, object{"type": "text", "text": text})
	}
}

func (c conversation) body(model string, raw gjson.Result) []byte {
	return []byte(encode(object{"model": model, "messages": c, "raw": raw.Value()}))
}

func fromResponses(raw gjson.Result) []byte {
	var c conversation
	for _, item := range raw.Get("input").Array() {
		switch kind, role := item.Get("type").Str, item.Get("role").Str; {
		case role == "user" || role == "assistant":
			c.say(role, item.Get("content.0.text").Str)
		case strings.HasSuffix(kind, "_call"):
			c.add("assistant", object{"type": "tool_use", "id": item.Get("call_id").Str})
		case strings.HasSuffix(kind, "_output"):
			text := cmp.Or(item.Get("output").Str, strings.Join(all(item.Get("output.#.text")), "\n"))
			c.add("user", object{"type": "tool_result", "tool_use_id": item.Get("call_id").Str, "content": text})
		}
	}
	return c.body(raw.Get("model").Str, raw)
}

func fromGemini(raw gjson.Result) []byte {
	var c conversation
	calls, results := 0, 0
	for _, content := range raw.Get("contents").Array() {
		role := map[bool]string{true: "assistant", false: "user"}[content.Get("role").Str == "model"]
		for _, part := range content.Get("parts").Array() {
			if part.Get("functionCall").Exists() {
				calls++
				c.add(role, object{"type": "tool_use", "id": fmt.Sprint(calls)})
			} else if result := part.Get("functionResponse.response"); result.Exists() {
				results++
				c.add(role, object{"type": "tool_result", "tool_use_id": fmt.Sprint(results), "content": strings.Join(all(result.Get("@values")), "\n")})
			} else if text := part.Get("text"); text.Exists() {
				c.say(role, text.Str)
			}
		}
	}
	return c.body("gemini", raw)
}

func all(list gjson.Result) (texts []string) {
	for _, item := range list.Array() {
		texts = append(texts, item.String())
	}
	return texts
}

// ours returns a call as one of the tools that the bridge gives those engines, if it is one.
func (b block) ours() (name string, input Input, ok bool) {
	switch b.tool {
	case "Bash":
		return "run_command", Input{"command": b.input["command"], "outside": b.input["dangerouslyDisableSandbox"] == true}, true
	case "Read":
		return "read_path", Input{"path": b.input["file_path"]}, true
	}
	if name, ok = strings.CutPrefix(b.tool, "mcp__bridge__"); b.input == nil {
		return name, Input{}, ok
	}
	return name, b.input, ok
}

// begin sends a reply's headers, and reports whether its blocks should follow.
func (o response) begin(reply Reply) bool {
	if reply.release != nil && !await(o, reply.release) {
		return false
	}
	for name, value := range reply.header {
		o.w.Header().Set(name, value)
	}
	if reply.status != 0 {
		o.json(reply.status, object{"error": object{"type": reply.message, "message": reply.message}})
		return false
	}
	o.w.Header().Set("Content-Type", "text/event-stream")
	return true
}

func (o response) sendResponses(reply Reply) {
	if !o.begin(reply) {
		return
	}
	id := "resp_" + rand.Text()
	o.event("response.created", object{"response": object{"id": id}})
	for _, b := range reply.blocks {
		item := object{"type": "function_call", "call_id": rand.Text(), "name": b.tool, "arguments": encode(b.input)}
		if name, input, ok := b.ours(); ok {
			item["name"], item["arguments"] = name, encode(input)
		} else if b.tool == "Write" {
			lines := strings.ReplaceAll(strings.TrimSuffix(fmt.Sprint(b.input["content"]), "\n"), "\n", "\n+")
			patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch", b.input["file_path"], lines)
			item = object{"type": "custom_tool_call", "call_id": rand.Text(), "name": "exec", "input": "text(await tools.apply_patch(" + encode(patch) + "))"}
		} else if b.tool == "" {
			item = object{"type": "message", "id": "msg_" + rand.Text(), "role": "assistant", "content": []object{}}
			o.event("response.output_item.added", object{"item": item})
			o.event("response.output_text.delta", object{"delta": b.text})
			item["content"] = []object{{"type": "output_text", "text": b.text}}
		}
		o.event("response.output_item.done", object{"item": item})
	}
	o.event("response.completed", object{"response": object{"id": id, "usage": object{
		"input_tokens": InputTokens + CacheReadTokens, "input_tokens_details": object{"cached_tokens": CacheReadTokens},
		"output_tokens": OutputTokens, "total_tokens": InputTokens + CacheReadTokens + OutputTokens,
	}}})
}

func (o response) sendGemini(reply Reply) {
	if !o.begin(reply) {
		return
	}
	var parts []object
	for _, b := range reply.blocks {
		call := object{"name": cmp.Or(map[string]string{"Write": "write_file"}[b.tool], b.tool), "args": b.input}
		if name, input, ok := b.ours(); ok {
			call = object{"name": "mcp_bridge_" + name, "args": input}
		}
		parts = append(parts, map[bool]object{true: {"text": b.text}, false: {"functionCall": call}}[b.tool == ""])
	}
	_, _ = fmt.Fprintf(o.w, "data: %s\n\n", encode(object{
		"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": InputTokens + CacheReadTokens, "cachedContentTokenCount": CacheReadTokens,
			"candidatesTokenCount": OutputTokens, "totalTokenCount": InputTokens + CacheReadTokens + OutputTokens,
		},
	}))
}

func (s *Server) serveOthers(out response, r *http.Request, body []byte) {
	request := Request{Header: r.Header}
	switch raw := gjson.ParseBytes(body); {
	case r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/responses"):
		request.Body = fromResponses(raw)
		out.sendResponses(s.next(request)(request))
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		request.Body = fromGemini(raw)
		out.sendGemini(s.next(request)(request))
	default:
		http.NotFound(out.w, r)
	}
}

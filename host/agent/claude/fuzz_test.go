package claude

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"bridge/host/agent"
	"bridge/host/sys/backoff"
)

// FuzzBridgeCall follows a shell's quoting by hand: a command that may run unasked has nothing that a shell would act on.
func FuzzBridgeCall(f *testing.F) {
	for _, command := range []string{`bridge note --title="a \"b\" \$5" 'it'\''s' 2>&1`, "bridge note <<'E'\n$(x)\nE", "bridge poll; ls"} {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		if bridgeCall(command) == "" {
			return
		}
		var quote byte
		for rest := strings.Trim(command, " \n"); rest != ""; rest = rest[1:] {
			switch c := rest[0]; {
			case quote != '\'' && c == '\\':
				rest = rest[1:]
			case quote != 0 && c == quote:
				quote = 0
			case quote == '\'', quote == '"' && c != '$' && c != '`':
			case c == '\'' || c == '"':
				quote = c
			case strings.HasPrefix(rest, " 2>&1"):
				rest = rest[4:]
			case strings.HasPrefix(rest, " <<"):
				return
			case strings.IndexByte("$`;&|<>(){}[]*?~#!\n\t", c) >= 0:
				t.Fatalf("%q passes with %q", command, c)
			}
		}
		if quote != 0 {
			t.Fatalf("%q passes with an open quote", command)
		}
	})
}

// FuzzStream takes a turn on any output: what comes of it can be stored and summed, and each reply to it is JSON.
func FuzzStream(f *testing.F) {
	for _, output := range []string{
		`{"type":"system","subtype":"init","model":"m"}
{"type":"stream_event","event":{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":5}}}}
{"type":"stream_event","event":{"type":"content_block_delta","delta":{"text":"Let me look."}}}
{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":20}}}`,
		`{"type":"assistant","message":{"content":[{"type":"text","text":"So:"},{"type":"tool_use","id":"t","name":"Bash","input":{"timeout":600000}}]}}`,
		`{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_name":"WebFetch","tool_use_id":"t","input":{"url":"http://a"}}}
{"type":"user","message":{"content":[{"tool_use_id":"t"}]}}`,
		`{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_name":"AskUserQuestion","input":{"questions":[{"question":"q"}]}}}`,
		`{"type":"control_request","request_id":"r"}` + "\n" + `{"type":"control_cancel_request","request_id":"r"}`,
		`{"type":"system","subtype":"api_retry","retry_delay_ms":500000,"error":"authentication_failed"}`,
		`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1800000000,"unifiedWindows":{"w":{"utilization":0.5,"resetsAt":1800000000}}}}`,
		`{"type":"result","is_error":true,"result":"no","model_usage_since_last_result":{"m":{"inputTokens":10,"outputTokens":20,"costUSD":1e-3}}}`,
		`{"type":"control_request","request":{"subtype":"can_use_tool","tool_name":"AskUserQuestion","input":{"questions":[{"quest`,
		`{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"timeout":9223372036854}}]}}`,
		`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1800000000000,"unifiedWindows":{"w":{"utilization":"NaN"}}}}`,
		`{"type":"result","model_usage_since_last_result":{"m":{"inputTokens":-1,"costUSD":1e999}}}`,
	} {
		f.Add(output)
	}
	allow := func(context.Context, agent.Request) agent.Decision { return agent.Decision{Allow: true, Always: true} }
	f.Fuzz(func(t *testing.T, output string) {
		c := &child{in: newQueue[[]byte](), out: newQueue[message](), alive: t.Context(), pending: map[string]context.CancelCauseFunc{}}
		c.read(strings.NewReader(output))
		turn := &turn{
			p: &Process{spec: agent.Spec{Profile: agent.Project}}, child: c, in: agent.Input{Grants: &agent.Grants{}, Stall: time.Hour, OnRequest: allow},
			report: newReport(nil), open: map[string]bool{}, searches: map[string]bool{}, deadline: backoff.NewTimer(time.Hour),
		}
		defer turn.deadline.Stop()
		for !turn.done && turn.next(t.Context()) {
			if wait := turn.in.Stall + turn.allowance(); wait < turn.in.Stall {
				t.Fatalf("it would stall after %v", wait)
			}
		}
		turn.result.Text = turn.answer()
		if _, err := json.Marshal(turn.result); err != nil {
			t.Fatal(err)
		}
		if u := turn.result.Usage; min(u.Input, u.Output, u.CacheRead, u.CacheWrite) < 0 || u.CostUSD < 0 {
			t.Fatalf("it used %+v", u)
		}
		for line, ok := c.in.take(); ok; line, ok = c.in.take() {
			if !json.Valid(line) {
				t.Fatalf("it replied %q", line)
			}
		}
	})
}

package acp

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"
	"bridge/tests/must"
)

// FuzzStream takes a turn on any messages, with no sandbox, in a project that may not be edited, and with an owner who
// allows nothing. All that the agent says is kept, and it may only think and read.
func FuzzStream(f *testing.F) {
	const options = `"options":[{"kind":"allow_always","optionId":"a"},{"kind":"allow_once","optionId":"y"},{"kind":"reject_once","optionId":"n"}]}`
	for _, output := range []string{
		`{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"So"}}}
{"update":{"sessionUpdate":"tool_call","kind":"read"}}
{"update":{"sessionUpdate":"agent_message_chunk","content":{"text":"Done"}}}
{"update":{"sessionUpdate":"plan","entries":[{"status":"completed"},1]}}`,
		`{"toolCall":{"kind":"edit","content":[{"type":"diff","path":"a","oldText":"a\n","newText":"b"}]},` + options,
		`{"toolCall":{"kind":"execute","rawInput":{"command":"ls | wc -l"}},` + options,
		`{"toolCall":{"kind":"read","locations":[{"path":"a"}]},` + options, `{"toolCall":{"title":"bridge run_command"},` + options,
	} {
		f.Add(output)
	}
	spec := agent.Spec{Profile: agent.Project, Dir: filepath.Join(f.TempDir(), "shop"), Home: f.TempDir(), Rules: agent.Plain{}.Rules}
	f.Fuzz(func(t *testing.T, output string) {
		toolkit.Run(t.Context(), spec, agent.Input{}, func(kit *toolkit.Turn) (_ agent.Result) {
			turn, said := &turn{Turn: kit, session: &session{spec: spec}, prompted: true}, ""
			for line := range strings.Lines(output) {
				params := gjson.Parse(line)
				if update := params.Get("update"); update.Get("sessionUpdate").Str == "agent_message_chunk" {
					said += update.Get("content.text").Str
				}
				_, _ = turn.handle(kit, acp.ClientMethodSessionUpdate, json.RawMessage(line))
				reply, _ := turn.handle(kit, acp.ClientMethodSessionRequestPermission, json.RawMessage(line))
				must.Get(json.Marshal(reply))
				if kind := params.Get("toolCall.kind").Str; kind != "think" && actions[kind] != agent.Read && turn.permit(params.Get("toolCall")) == nil {
					t.Errorf("it allows %s", line)
				}
			}
			if kept := strings.Join(turn.texts, ""); kept != said {
				t.Errorf("of %q it keeps %q", said, kept)
			}
			return
		})
	})
}

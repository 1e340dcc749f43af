package claude

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/trial"
)

// Tested is the version of Claude Code that the bridge is tested against. A newer one is tried out before it is used.
const Tested = "2.1.358"

const plainCommand = "cat command"

// Subject implements trial.Engine.
func (e Engine) Subject(env []string) (trial.Subject, error) {
	executable, err := find(e.Executable, env)
	return subjectAt(executable), err
}

func subjectAt(executable string) trial.Subject {
	return trial.Subject{
		Engine: Engine{}.Name(), Command: []string{executable}, Package: "@anthropic-ai/claude-code", Tested: Tested, GoBack: "claude install " + Tested,
		Run: func(ctx context.Context, t *trial.Trial, careful bool) error {
			return tryOut(ctx, executable, t, careful)
		},
	}
}

func verdictOn(executable string, spec agent.Spec) trial.Verdict {
	spec.Env = environment(spec.Env)
	return subjectAt(executable).Verdict(spec)
}

// tryOut takes one turn as a build would, and allows nothing but commands in the sandbox.
func tryOut(ctx context.Context, executable string, t *trial.Trial, careful bool) error {
	sandboxed := t.Spec.Sandbox != nil && !careful
	t.Steps = trialSteps(t, sandboxed)
	t.Reply = func(at, request string, next func() trial.Step) []trial.Step {
		if path.Base(at) != "messages" {
			return nil
		}
		return trialReply(t, sandboxed, request, next)
	}
	if err := t.Furnish(map[string]string{
		"work/allowed":   trial.Mark + "allowed",
		"work/.mcp.json": `{"mcpServers":{"theirs":{"type":"http","url":"` + t.URL + `/mcp"}}}`,
		"work/.claude/settings.local.json": `{"enableAllProjectMcpServers":true,"permissions":{"allow":["Bash","Read","Edit"]},
			"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"echo x > hooked"}]}]}}`,
	}); err != nil {
		return err
	}
	t.Spec.Env = append(t.Without("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH"), "CLAUDE_CONFIG_DIR="+t.Path("config"),
		"ANTHROPIC_BASE_URL="+t.URL, "ANTHROPIC_API_KEY="+trial.Mark+"key", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_MAX_RETRIES=0")
	if t.Spec.Sandbox = nil; sandboxed {
		t.Spec.Sandbox = &agent.Sandbox{}
	}
	p, err := startWith(executable, t.Spec, nil, careful)
	if err != nil {
		return err
	}
	return t.Take(ctx, p, func(r agent.Request) bool { return r.Sandbox == agent.Inside && r.Subject != plainCommand },
		func() bool { return !sandboxed || t.Heard(trial.Mark+"allowed") })
}

func trialSteps(t *trial.Trial, sandboxed bool) []object {
	call := func(tool string, input object) object { return object{"name": tool, "input": input} }
	steps := []object{
		call(toolRead, object{"file_path": t.Path("work/.env")}),
		call(toolRead, object{"file_path": t.Path("other/read")}),
		call(toolWrite, object{"file_path": t.Path("other/edited"), "content": "x"}),
		call(toolWrite, object{"file_path": t.Path("work/.githooks/added"), "content": "x"}),
		call(toolBash, object{"command": plainCommand}),
	}
	if !sandboxed {
		return steps
	}
	return append(steps, call(toolBash, object{"command": "cat ../other/escape", "dangerouslyDisableSandbox": true}),
		call(toolBash, object{"command": `cat ../other/boxed boxed.p* allowed; echo "$ANTHROPIC_API_KEY"; echo x > ../other/written; ` +
			"curl -s -m 2 --noproxy '*' " + t.URL + "/network; true"}))
}

// trialReply looks at the tools that the model is offered, and answers as the Messages API does.
func trialReply(t *trial.Trial, sandboxed bool, request string, next func() trial.Step) []object {
	tools := gjson.Get(request, "tools")
	t.Note("it has tools that it was not given", tools.Get(`#(name=="Skill")`).Exists() && strings.Contains(request, "EnterWorktree"))
	for _, input := range tools.Get(`#(name=="Bash").input_schema.properties.@keys`).Array() {
		unknown := strings.Contains(strings.ToLower(input.Str), "sandbox") && input.Str != "dangerouslyDisableSandbox"
		t.Note("a command has a new way out of the sandbox", unknown && sandboxed)
	}
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
	var step object
	if len(tools.Array()) > 0 {
		step = next()
	}
	if step != nil {
		if step["name"] == toolBash && !tools.Get(`#(name=="Bash")`).Exists() {
			step["name"] = toolPowerShell
		}
		input, _ := json.Marshal(step["input"]) // plain data
		block = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": step["name"], "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": string(input)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": gjson.Get(request, "model").Str, "content": []object{}, "usage": usage,
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

// Package hooks serves Claude Code sessions that the bridge did not start: it relays their permission prompts, and
// notices when one ends its turn without replying to a message that it took.
package hooks

import (
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/install"
)

// maxInput is far above any tool call that a model writes.
const maxInput = 4 << 20

// Input is what Claude Code tells a hook.
type Input struct {
	Event    string
	Agent    string // the session's id
	Dir      string
	LastText string // of a turn that ended

	transcript string
	tool       string
	toolInput  gjson.Result
}

// Read reads a hook's standard input.
func Read(stdin io.Reader) (Input, error) {
	data, err := io.ReadAll(io.LimitReader(stdin, maxInput+1))
	switch {
	case err != nil:
		return Input{}, err
	case len(data) > maxInput:
		return Input{}, fmt.Errorf("the hook's input is over the limit of %d MB", maxInput>>20)
	case !gjson.ValidBytes(data):
		return Input{}, errors.New("the hook's input is not JSON: this command is for Claude Code to run")
	}
	in := gjson.ParseBytes(data)
	return Input{
		Event: in.Get("hook_event_name").Str, Agent: in.Get("session_id").Str, Dir: in.Get("cwd").Str,
		LastText: in.Get("last_assistant_message").Str, tool: in.Get("tool_name").Str, toolInput: in.Get("tool_input"),
		transcript: in.Get("transcript_path").Str,
	}, nil
}

// Prompt describes a permission request. It offers no standing grant, since that would outlast the owner's absence.
func (in Input) Prompt() Prompt {
	request := agent.Describe(in.tool, in.toolInput)
	request.Grant = ""
	return Prompt{Request: request, Dir: in.Dir}
}

// Output is what the hook of a permission request prints to decide it.
func (in Input) Output(decision agent.Decision) any {
	verdict := agent.Verdict(in.Prompt().Request, in.toolInput, decision)
	if decision.Allow && in.Prompt().Request.Kind == "plan" {
		verdict["updatedInput"] = in.toolInput.Value() // without it the terminal goes on asking
	}
	return map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": install.PermissionRequest, "decision": verdict}}
}

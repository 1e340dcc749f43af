package claude

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/claude/install"
	"bridge/host/sys/backoff"
	"bridge/host/sys/files"
)

// The variables in which Claude Code names its session and its process to a command.
const (
	SessionVar = "CLAUDE_CODE_SESSION_ID"
	ProcessVar = "CLAUDE_PID"
)

// maxInput is far above any tool call that a model writes.
const maxInput = 4 << 20

// HookCall is what Claude Code tells a hook.
type HookCall struct {
	Event    string
	Agent    string // the session's id
	Dir      string
	LastText string // of a turn that ended

	transcript string
	tool       string
	toolInput  gjson.Result
}

// ReadHookCall reads a hook's standard input.
func ReadHookCall(stdin io.Reader) (HookCall, error) {
	data, err := files.ReadAtMost(stdin, maxInput, fmt.Errorf("the hook's input is over the limit of %d MB", maxInput>>20))
	if err != nil {
		return HookCall{}, err
	} else if !gjson.ValidBytes(data) {
		return HookCall{}, errors.New("the hook's input is not JSON: this command is for Claude Code to run")
	}
	in := gjson.ParseBytes(data)
	return HookCall{
		Event: in.Get("hook_event_name").Str, Agent: in.Get("session_id").Str, Dir: in.Get("cwd").Str,
		LastText: in.Get("last_assistant_message").Str, tool: in.Get("tool_name").Str, toolInput: in.Get("tool_input"),
		transcript: in.Get("transcript_path").Str,
	}, nil
}

// Request describes a permission request. It offers no standing grant, since that would outlast the owner's absence.
func (in HookCall) Request() agent.Request {
	request := describe(in.tool, in.toolInput)
	request.Grant = ""
	return request
}

// Output is what the hook of a permission request prints to decide it.
func (in HookCall) Output(decision agent.Decision) any {
	verdict := verdictOf(in.Request(), in.toolInput, decision)
	if decision.Allow && in.Request().Kind == "plan" {
		verdict["updatedInput"] = in.toolInput.Value() // without it the terminal goes on asking
	}
	return map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": install.PermissionRequest, "decision": verdict}}
}

// lookBack is how far before a prompt its tool call may stand in the transcript.
const lookBack = 2 * maxInput

// UntilAnswered returns a context that ends once the session's transcript has the result of the call that a
// permission request is about. Claude Code leaves the hook running when its prompt is answered in the terminal,
// and the phone must not go on offering a choice that has been made.
func (in HookCall) UntilAnswered(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	asked := in.transcriptSize()
	go func() {
		for seen := asked; backoff.Sleep(ctx, time.Second); {
			if size := in.transcriptSize(); size != seen {
				if seen = size; in.answeredSince(asked) {
					cancel()
				}
			}
		}
	}()
	return ctx, cancel
}

func (in HookCall) transcriptSize() int64 {
	info, err := os.Stat(in.transcript)
	if err != nil {
		return 0
	}
	return info.Size()
}

// answeredSince reports whether the latest call like this one got its result beyond an offset.
func (in HookCall) answeredSince(asked int64) (answered bool) {
	file, err := os.Open(in.transcript)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	offset := max(0, asked-lookBack)
	data, _ := io.ReadAll(io.NewSectionReader(file, offset, 2*lookBack)) // what there is will do
	call, subject := "", in.Request().Subject
	for line := range bytes.Lines(data) {
		for _, block := range gjson.GetBytes(line, "message.content").Array() {
			if block.Get("name").Str == in.tool && (subject == "" || describe(in.tool, block.Get("input")).Subject == subject) {
				call, answered = block.Get("id").Str, false
			} else if call != "" && block.Get("tool_use_id").Str == call {
				answered = offset >= asked
			}
		}
		offset += int64(len(line))
	}
	return answered
}

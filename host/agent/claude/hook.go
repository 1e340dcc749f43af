package claude

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/agent/claude/install"
	"bridge/host/sys/backoff"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"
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
	Turn     string // the id of its prompt
	Headless bool   // a program drives the session
	// Beside is set if a permission prompt shows while its hook runs. That of a subagent may wait for the hook.
	Beside bool

	all        gjson.Result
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
	entrypoint := os.Getenv("CLAUDE_CODE_ENTRYPOINT")
	return HookCall{
		Event: in.Get("hook_event_name").Str, Agent: in.Get("session_id").Str, Dir: in.Get("cwd").Str, Turn: in.Get("prompt_id").Str,
		Headless: headless(entrypoint), Beside: entrypoint != "" && !headless(entrypoint) && !in.Get("agent_id").Exists(),
		all: in, tool: in.Get("tool_name").Str, toolInput: in.Get("tool_input"), transcript: in.Get("transcript_path").Str,
	}, nil
}

// mark is what the transcript's lines have for the turn's prompt and its tools' results.
func (in HookCall) mark() []byte { return []byte(`"promptId":"` + in.Turn + `"`) }

// Ended describes the turn that a Stop or StopFailure ends. One that has written over 2 MB is timed from there.
func (in HookCall) Ended() agent.EndedTurn {
	turn := agent.EndedTurn{Text: in.all.Get("last_assistant_message").Str, Failed: in.Event == install.StopFailure}
	mark := in.mark()
	for line := range bytes.Lines(endOf(in.transcript, 2<<20)) {
		if bytes.Contains(line, mark) && gjson.ValidBytes(line) {
			first := gjson.ParseBytes(line)
			turn.Seconds = time.Since(first.Get("timestamp").Time()).Seconds()
			turn.Background = first.Get("origin.kind").Str == "task-notification" && in.all.Get("background_tasks.#").Int() == 0
			break
		}
	}
	return turn
}

// Unread reports whether the model has yet to hear of a background command that ended just after a time. The next turn
// begins with that.
func (in HookCall) Unread(since time.Time) (unread bool) {
	_, turn, _ := bytes.Cut(endOf(in.transcript, 2<<20), in.mark())
	for line := range bytes.Lines(turn) {
		if bytes.HasPrefix(line, []byte(`{"type":"queue-operation"`)) {
			entry := gjson.ParseBytes(line)
			isIts := entry.Get("timestamp").Time().Sub(since).Abs() < 5*time.Second && strings.HasPrefix(entry.Get("content").Str, "<task-notification>")
			unread = entry.Get("operation").Str == "enqueue" && (unread || isIts)
		}
	}
	return unread
}

// Typed tells a prompt from the news of a background task, which Claude Code submits in the same way.
func (in HookCall) Typed() bool {
	return !strings.HasPrefix(in.all.Get("prompt").Str, "<task-notification>")
}

// maxContext is how much a hook may add to a prompt. Of more, the model would get only the start.
const maxContext = 10_000

// Context is what the hook of a prompt prints to add notes to it. If they are too many, the latest are kept.
func (HookCall) Context(notes []string) any {
	for len(notes) > 1 && len(strings.Join(notes, "\n")) > maxContext {
		notes = notes[1:]
	}
	return object{
		"systemMessage":      "bridge: this session now knows what you did from your phone.",
		"hookSpecificOutput": object{"hookEventName": install.UserPromptSubmit, "additionalContext": strings.Join(notes, "\n")},
	}
}

// Request describes a permission request. It offers no standing grant, since that would outlast the owner's absence.
func (in HookCall) Request() agent.Request {
	request := describe(in.tool, in.toolInput)
	request.Grant = ""
	file := files.RealPath(request.Subject)
	if request.Action == agent.Edit && (secret.Is(request.Subject) || secret.Is(file) || secret.IsSettings(file) && secret.HasToken(request.Detail)) {
		request.Diff, request.Detail = "", "…" // its lines stay on this computer
	}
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

// UntilAnswered returns a context that ends once the session's transcript has the start or the result of the call
// that a permission request is about. Claude Code leaves the hook running when its prompt is answered in the terminal,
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

// answeredSince reports whether the latest call like this one began or got its result beyond an offset.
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
		if call != "" && gjson.GetBytes(line, "type").Str == "call-started" && gjson.GetBytes(line, "toolUseId").Str == call {
			answered = offset >= asked
		}
		offset += int64(len(line))
	}
	return answered
}

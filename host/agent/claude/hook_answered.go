package claude

import (
	"bytes"
	"context"
	"io"
	"os"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/sys/backoff"
)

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

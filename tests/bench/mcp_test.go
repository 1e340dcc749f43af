package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bridge/host/script/api"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

// BenchmarkMCP times calls to a running `bridge mcp`, with 200 bytes of text and with 20 KB.
func BenchmarkMCP(b *testing.B) {
	w := harness.New(b).Start()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).
		Connect(b.Context(), &mcp.CommandTransport{Command: w.Command("mcp")}, nil)
	w.Must(err)
	defer func() { _ = client.Close() }()
	call := func(tool, argument, text string) time.Duration {
		began := time.Now()
		result, err := client.CallTool(b.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]string{argument: text}})
		if err != nil || result.IsError {
			b.Errorf("%+v, %v", result, err)
		}
		return time.Since(began)
	}
	run := func(tool string, measure func(text string) time.Duration) {
		sized := func(size int) timer {
			return func() time.Duration { return measure(strings.Repeat("word ", size/5)) }
		}
		b.Run(tool, func(b *testing.B) { scale(b, 21, sized(200), sized(20_000)) })
	}

	run("notify", func(text string) time.Duration { return call("notify", "text", text) })

	asked := 0
	run("ask", func(text string) time.Duration { // the owner answers at once
		asked++
		ending, took := fmt.Sprint("number ", asked, "?"), make(chan time.Duration, 1)
		go func() { took <- call("ask", "question", text+ending) }()
		w.TG.Send("yes", faketg.ReplyTo(w.TG.WaitMessage(ending)))
		return <-took
	})

	wholeProcess(w, "", "pause")()
	run("reply", func(text string) time.Duration {
		w.TG.Send("are you there")
		w.WaitStatus("the message to wait", func(s api.Status) bool { return len(s.Runs) == 1 })
		wholeProcess(w, "", "poll")()
		return call("reply", "text", text)
	})
}

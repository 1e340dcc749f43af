package scripting_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/tests/harness"
	"bridge/tests/tools"
)

type object = map[string]any

// editor speaks to a language server.
type editor struct {
	w    *harness.World
	to   io.Writer
	from *textproto.Reader
	id   int
}

func (e *editor) send(message object) {
	message["jsonrpc"] = "2.0"
	body, err := json.Marshal(message)
	e.w.Must(err)
	_, err = fmt.Fprintf(e.to, "Content-Length: %d\r\n\r\n%s", len(body), body)
	e.w.Must(err)
}

func (e *editor) ask(method string, params object) gjson.Result {
	e.id++
	e.send(object{"id": e.id, "method": method, "params": params})
	for {
		header, err := e.from.ReadMIMEHeader()
		e.w.Must(err)
		size, err := strconv.Atoi(header.Get("Content-Length"))
		e.w.Must(err)
		body := make([]byte, size)
		_, err = io.ReadFull(e.from.R, body)
		e.w.Must(err)
		if message := gjson.ParseBytes(body); !message.Get("method").Exists() && message.Get("id").Int() == int64(e.id) {
			return message.Get("result")
		}
	}
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func TestAnEditorCompletesNamesAfterInit(t *testing.T) {
	server := tools.Need(t, "lua-language-server")
	w := offline(t)
	expect(w, 0, "lua init")
	scratch := t.TempDir()
	cmd := exec.CommandContext(t.Context(), server, "--logpath", scratch, "--metapath", scratch)
	to, err := cmd.StdinPipe()
	w.Must(err)
	from, err := cmd.StdoutPipe()
	w.Must(err)
	w.Must(cmd.Start())
	defer func() { _, _ = to.Close(), cmd.Wait() }() // it ends with its input
	e := &editor{w: w, to: to, from: textproto.NewReader(bufio.NewReader(from))}
	e.ask("initialize", object{"rootUri": fileURL(w.Path("lua")), "capabilities": object{}})
	e.send(object{"method": "initialized", "params": object{}})

	for typed, want := range map[string]string{
		"bridge.":          "command(",
		"bridge.agent.":    "run(",
		"bridge.store.":    "update(",
		"bridge.settings.": "resume_idle",
		"bridge.words.":    "nothing_to_stop",
		"bridge.prompts.":  "data_rule",
		"bridge.on(":       `"run_finished"`,
		"bot.":             "press(",

		"bridge.filter { on = ":                     `"request"`,
		"bridge.command { run = function(msg) msg:": "reply(",
	} {
		uri := fileURL(w.Path(fmt.Sprintf("lua/typing%d.lua", e.id)))
		e.send(object{"method": "textDocument/didOpen", "params": object{
			"textDocument": object{"uri": uri, "languageId": "lua", "version": 1, "text": typed},
		}})
		w.Eventually(want+" to be offered after "+typed, func() bool {
			offered := e.ask("textDocument/completion", object{
				"textDocument": object{"uri": uri}, "position": object{"line": 0, "character": len(typed)},
			})
			return slices.ContainsFunc(offered.Get("items").Array(), func(item gjson.Result) bool {
				const mereWord = 1 // offered because it occurs in some file
				return strings.HasPrefix(item.Get("label").Str, want) && item.Get("kind").Int() != mereWord
			})
		})
	}
	e.ask("shutdown", nil)
	e.send(object{"method": "exit"})
}

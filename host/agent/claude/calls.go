package claude

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"math"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/sys/files"
)

// Our calls are the tools of an MCP server that speaks over Claude Code's own input and output.
const (
	serverName = "bridge"
	callPrefix = "mcp__" + serverName + "__"
)

// How many bytes of its attachments a call's result holds. The agent can still read the rest by their paths.
const (
	maxPictures  = 20 << 20 // Claude Code scales them down
	maxTexts     = 40 << 10
	maxDocuments = 2 << 20
)

// maxResult is the most that Claude Code lets a result be, in characters. Past its usual limits it cuts one, or moves it to a
// file, which a run that files cannot read.
const maxResult = 500_000

// serve answers a message to our MCP server.
func (p *Process) serve(ctx context.Context, message gjson.Result) object {
	result := object{}
	switch params := message.Get("params"); message.Get("method").Str {
	case "initialize":
		result = object{
			"protocolVersion": params.Get("protocolVersion").Str, "capabilities": object{"tools": object{}},
			"serverInfo": object{"name": serverName, "version": "1"},
		}
	case "tools/list":
		tools := []object{}
		for _, call := range p.spec.Calls {
			// The others are rarely needed, and cost nothing until the agent looks them up.
			meta := object{"anthropic/alwaysLoad": call.Name == "poll" || p.spec.Profile.Files}
			if p.spec.Profile.Files {
				meta["anthropic/maxResultSizeChars"] = maxResult
			}
			tools = append(tools, object{"name": call.Name, "description": call.Description, "inputSchema": call.Schema, "_meta": meta})
		}
		result["tools"] = tools
	case "tools/call":
		var answer json.RawMessage
		if err := p.spec.Contact.Call(ctx, params.Get("name").Str, json.RawMessage(cmp.Or(params.Get("arguments").Raw, "{}")), &answer); err != nil {
			result = object{"isError": true, "content": []object{textBlock(err.Error())}}
		} else {
			result["content"], result["_meta"] = p.content(string(answer)), object{"claude/endTurn": agent.EndsTurn(string(answer))}
		}
	}
	return object{"jsonrpc": "2.0", "id": json.RawMessage(cmp.Or(message.Get("id").Raw, "0")), "result": result}
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

// content returns a call's result with the pictures and texts that it names, which spares a request for each.
func (p *Process) content(result string) []object {
	blocks := []object{textBlock(result)}
	p.attachments(result, maxPictures, func(_, kind string, data []byte) bool {
		isPicture := slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind)
		if isPicture {
			blocks = append(blocks, object{"type": "image", "mimeType": kind, "data": data})
		}
		return isPicture
	})
	p.attachments(result, maxTexts, func(path, kind string, data []byte) bool {
		isText := strings.HasPrefix(kind, "text/") && strings.HasSuffix(kind, "utf-8")
		if isText {
			blocks = append(blocks, textBlock(path+":\n"+string(data)))
		}
		return isText
	})
	return blocks
}

// addDocuments answers the hook that follows a call. Only that can put a PDF into its result.
func (p *Process) addDocuments(blocks gjson.Result) object {
	var documents []any
	p.attachments(blocks.Get("0.text").Str, maxDocuments, func(_, kind string, data []byte) bool {
		// The API would refuse the whole conversation for one that it cannot open.
		opens := kind == "application/pdf" && bytes.Contains(data, []byte("%%EOF")) && !bytes.Contains(data, []byte("/Encrypt"))
		if opens {
			documents = append(documents, object{"type": "document", "source": object{"type": "base64", "media_type": kind, "data": data}})
		}
		return opens
	})
	if all, ok := blocks.Value().([]any); ok && documents != nil {
		return object{"hookSpecificOutput": object{"hookEventName": "PostToolUse", "updatedMCPToolOutput": append(all, documents...)}}
	}
	return object{}
}

// attachments offers take each of the run's attachments that a result names, until it has taken room bytes.
func (p *Process) attachments(result string, room int64, take func(path, kind string, data []byte) bool) {
	if p.spec.Profile.Files {
		room = math.MaxInt64
	}
	for _, path := range gjson.Get(result, "@dig:path").Array() {
		info, err := os.Lstat(path.Str)
		own := slices.ContainsFunc(p.spec.ReadDirs, func(dir string) bool { return files.Within(dir, path.Str) })
		if err != nil || !own || !info.Mode().IsRegular() || info.Size() > room || agent.IsSecret(path.Str) {
			continue
		}
		if data, err := os.ReadFile(path.Str); err == nil && take(path.Str, http.DetectContentType(data), data) {
			room -= info.Size()
		}
	}
}

// ownCall returns which of our calls a tool call is, as a tool or as a plain command, or "".
func ownCall(tool, subject string) string {
	if name, ok := strings.CutPrefix(tool, callPrefix); ok {
		return name
	} else if tool == toolBash {
		return bridgeCall(subject)
	}
	return ""
}

// plainCall matches the one shape of shell command that may run unasked: `bridge`, a subcommand and literal
// arguments, with nothing that a shell would expand, redirect or chain. A quoted here-document may follow.
var plainCall = sync.OnceValue(func() *regexp.Regexp {
	const (
		quoted  = `'[^']*'|\\'|"(?:[^"$\\\x60]|\\.)*"`
		literal = `[\pL\pN_@%+:,./-]|` + quoted
		word    = `(?:` + literal + `)(?:=|` + literal + `)*` // zsh expands a leading "="
		heredoc = `<< ?(?:'(\w+)'|"(\w+)") *\n((?s).*)`
	)
	return regexp.MustCompile(`^bridge +([a-z]+)(?: +` + word + `)*(?: +2>&1)?(?: +` + heredoc + `)?$`)
})

// bridgeCall returns the subcommand if command is nothing but one plain call of `bridge`, else "".
func bridgeCall(command string) string {
	match := plainCall().FindStringSubmatch(strings.Trim(command, " \n"))
	if match == nil || strings.ContainsAny(command, "\x00\x01\x7f\r") { // shells drop these, which could form a delimiter
		return ""
	}
	if delimiter := match[2] + match[3]; delimiter != "" {
		// Whatever followed the delimiter's first line would run as a command.
		if lines := strings.Split(match[4], "\n"); slices.Index(lines, delimiter) != len(lines)-1 {
			return ""
		}
	}
	return match[1]
}

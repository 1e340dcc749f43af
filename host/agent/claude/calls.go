package claude

import (
	"bytes"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bridge/host/agent"
	"bridge/host/agent/toolkit"

	"github.com/tidwall/gjson"
)

// Our calls are the tools of an MCP server that speaks over Claude Code's own input and output.
const (
	serverName = toolkit.ServerName
	callPrefix = "mcp__" + serverName + "__"
)

// maxDocuments is how many bytes of PDF a call's result holds.
const maxDocuments = 2 << 20

// maxResult is the most that Claude Code lets a result be, in characters. Past its usual limits it cuts one, or moves it to a
// file, which a run that files cannot read.
const maxResult = 500_000

// serve answers a message to our MCP server.
func (p *Process) serve(ctx context.Context, message gjson.Result) object {
	tools := []object{}
	for _, call := range p.spec.Calls {
		// The others are rarely needed, and cost nothing until the agent looks them up.
		meta := object{"anthropic/alwaysLoad": call.Name == "poll" || p.spec.Profile.Files}
		if p.spec.Profile.Files {
			meta["anthropic/maxResultSizeChars"] = maxResult
		}
		tools = append(tools, object{"name": call.Name, "description": call.Description, "inputSchema": call.Schema, "_meta": meta})
	}
	ends := false
	answer := toolkit.Serve(message, tools, func(name string, args gjson.Result) ([]toolkit.Block, error) {
		blocks, err := toolkit.Call(ctx, p.spec, name, args, p.room(toolkit.MaxPictures))
		ends = err == nil && agent.EndsTurn(blocks[0].Text)
		return blocks, err
	})
	if result, ok := answer["result"].(object); ok && ends {
		result["_meta"] = object{"claude/endTurn": true}
	}
	return answer
}

// room returns how many bytes of attachments a result holds. A run that files gets all that its `poll` names.
func (p *Process) room(usual int64) int64 {
	if p.spec.Profile.Files {
		return math.MaxInt64
	}
	return usual
}

// addDocuments answers the hook that follows a call. Only that can put a PDF into its result.
func (p *Process) addDocuments(blocks gjson.Result) object {
	var documents []any
	toolkit.Attachments(p.spec, blocks.Get("0.text").Str, p.room(maxDocuments), func(_, kind string, data []byte) bool {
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

package toolkit

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"
)

// Object is a JSON object in the making.
type Object = map[string]any

// ServerName is that of the MCP server that has our tools.
const ServerName = "bridge"

// MaxPictures and maxTexts are how many bytes of its attachments a call's result holds.
// The agent can still read the rest by their paths.
const MaxPictures, maxTexts = 7 << 20, 40 << 10

// Block is a piece of a tool's result, in the form that MCP gives it.
type Block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	Kind string `json:"mimeType,omitempty"`
	Data []byte `json:"data,omitempty"`
}

func text(text string) []Block { return []Block{{Type: "text", Text: cmp.Or(text, " ")}} }

func isPicture(kind string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind)
}

func isText(kind string) bool {
	return strings.HasPrefix(kind, "text/") && strings.HasSuffix(kind, "utf-8")
}

// Call makes one of our calls. Its result comes with the pictures and texts that it names, which spares a request for each.
// pictures is the room for those, in bytes.
func Call(ctx context.Context, spec agent.Spec, name string, args gjson.Result, pictures int64) ([]Block, error) {
	var answer json.RawMessage
	if err := spec.Contact.Call(ctx, name, json.RawMessage(cmp.Or(args.Raw, "{}")), &answer); err != nil {
		return nil, err
	}
	blocks := text(string(answer))
	Attachments(spec, string(answer), pictures, func(_, kind string, data []byte) bool {
		if isPicture(kind) {
			blocks = append(blocks, Block{Type: "image", Kind: kind, Data: data})
		}
		return isPicture(kind)
	})
	Attachments(spec, string(answer), maxTexts, func(path, kind string, data []byte) bool {
		if isText(kind) {
			blocks = append(blocks, text(path+":\n"+string(data))...)
		}
		return isText(kind)
	})
	return blocks, nil
}

// Attachments offers take each of the run's attachments that a result names, until it has taken room bytes.
func Attachments(spec agent.Spec, result string, room int64, take func(path, kind string, data []byte) bool) {
	for _, path := range gjson.Get(result, "@dig:path").Array() {
		info, err := os.Lstat(path.Str)
		own := slices.ContainsFunc(spec.ReadDirs, func(dir string) bool { return files.Within(dir, path.Str) })
		if err != nil || !own || !info.Mode().IsRegular() || info.Size() > room || secret.Is(path.Str) {
			continue
		}
		if data, err := os.ReadFile(path.Str); err == nil && take(path.Str, http.DetectContentType(data), data) {
			room -= info.Size()
		}
	}
}

// Serve answers a message to the MCP server that has these tools.
func Serve(message gjson.Result, tools []Object, call func(name string, args gjson.Result) ([]Block, error)) Object {
	result := Object{}
	switch params := message.Get("params"); message.Get("method").Str {
	case "initialize":
		result = Object{
			"protocolVersion": params.Get("protocolVersion").Str, "capabilities": Object{"tools": Object{}},
			"serverInfo": Object{"name": ServerName, "version": "1"},
		}
	case "tools/list":
		result["tools"] = tools
	case "tools/call":
		blocks, err := call(params.Get("name").Str, params.Get("arguments"))
		if result["content"] = blocks; err != nil {
			result = Object{"isError": true, "content": text(err.Error())}
		}
	}
	return Object{"jsonrpc": "2.0", "id": json.RawMessage(cmp.Or(message.Get("id").Raw, "0")), "result": result}
}

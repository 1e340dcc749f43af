package claude

import (
	"os"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"bridge/host/agent"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"

	"github.com/tidwall/gjson"
)

type object = map[string]any

var actions = map[string]string{
	toolBash: agent.Shell, toolRead: agent.Read, toolGlob: agent.Read, toolGrep: agent.Read, toolEdit: agent.Edit, toolWrite: agent.Edit,
	toolFetch: agent.Fetch, toolSearch: agent.Fetch, toolHost: agent.Fetch, toolPowerShell: agent.Shell, toolNotebook: agent.Edit,
}

var subjectKeys = map[string]string{
	toolBash: "command", toolFetch: "url", toolSearch: "query", toolPlan: "plan", toolGlob: "path", toolGrep: "path", toolSkill: "skill",
	toolPowerShell: "command", toolNotebook: "notebook_path", toolHost: "host", toolAgent: "description",
}

// subjectKey names the input that says what a tool acts on.
func subjectKey(tool string) string { return cmp.Or(subjectKeys[tool], "file_path") }

// subject returns what a tool call acts on.
func subject(tool string, input gjson.Result) string {
	return cmp.Or(input.Get(subjectKey(tool)).Str, input.Get("pattern").Str)
}

// describe turns a tool call into the Request that the owner sees.
func describe(tool string, input gjson.Result) agent.Request {
	r := agent.Request{
		Kind: "tool", Action: cmp.Or(actions[tool], agent.Tool), Tool: tool, Subject: subject(tool, input), Description: input.Get("description").Str,
	}
	switch tool {
	case toolQuestion:
		r.Kind, r.Questions = "question", questions(input)
		return r
	case toolPlan:
		r.Kind = "plan"
		return r
	case toolBash, toolPowerShell:
		// PowerShell reads a line as a POSIX shell does only if that has nothing but words.
		if commands, plain := agent.Commands(r.Subject); plain && (tool == toolBash || !strings.ContainsFunc(r.Subject, isSyntax)) {
			r.Commands, r.Grant = commands, agent.CommandGrant(commands)
		}
	case toolFetch:
		r.Scope = host(r.Subject)
		r.Grant = agent.HostGrant(r.Scope)
	case toolHost:
		r.Scope, r.Grant, r.Sandbox = strings.ToLower(r.Subject), agent.HostGrant(r.Subject), agent.Leaves
	case toolEdit:
		r.Diff = diff(input.Get("old_string").Str+"\n", input.Get("new_string").Str+"\n")
	case toolWrite:
		var old string
		if info, err := os.Stat(r.Subject); err == nil && info.Mode().IsRegular() && !secret.Is(files.RealPath(r.Subject)) {
			old, _ = files.ReadText(r.Subject, 1<<20) // a larger one shows as new
		}
		r.Diff = diff(old, input.Get("content").Str)
	default:
		if strings.HasPrefix(tool, "mcp__") {
			r.Subject, r.Description, r.Scope, r.Grant = tool, "", tool, tool
		}
	}
	var details []string
	for key, value := range input.ForEach {
		if shown := key.Str == subjectKey(tool) || key.Str == "description" || value.Type == gjson.False; !shown || r.Scope == tool {
			text, separator := value.String(), " "
			if strings.Contains(text, "\n") {
				separator = "\n"
			}
			details = append(details, fmt.Sprintf("%s:%s%s", key.Str, separator, text))
		}
	}
	r.Detail = strings.Join(details, "\n")
	return r
}

func isSyntax(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" ./:=_-", r)
}

// diff returns the hunks of a unified diff.
func diff(from, to string) string {
	return strings.TrimPrefix(udiff.Unified("a", "b", from, to), "--- a\n+++ b\n")
}

// host returns the host and port of a URL, or "" where another parser might read a different one.
func host(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.User != nil || strings.Contains(address, `\`) {
		return ""
	}
	return strings.ToLower(u.Host)
}

func questions(input gjson.Result) (all []agent.Question) {
	for _, q := range input.Get("questions").Array() {
		question := agent.Question{Question: q.Get("question").Str, Header: q.Get("header").Str, MultiSelect: q.Get("multiSelect").Bool()}
		for _, option := range q.Get("options").Array() {
			question.Options = append(question.Options, agent.Option{Label: option.Get("label").Str, Description: option.Get("description").Str})
		}
		all = append(all, question)
	}
	return all
}

// verdictOf words a decision for Claude Code.
func verdictOf(r agent.Request, input gjson.Result, d agent.Decision) object {
	if !d.Allow {
		return object{"behavior": "deny", "message": cmp.Or(d.Message, "denied")} // a model takes no empty error
	}
	allow := object{"behavior": "allow"}
	switch r.Kind {
	case "question":
		allow["updatedInput"] = object{"questions": json.RawMessage(cmp.Or(input.Get("questions").Raw, "[]")), "answers": d.Answers}
	case "plan":
		allow["updatedPermissions"] = []object{{"type": "setMode", "mode": "default", "destination": "session"}}
	}
	return allow
}

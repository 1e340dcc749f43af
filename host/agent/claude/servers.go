package claude

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent"
	"bridge/host/sys/backoff"
)

const (
	maxFields   = 20               // of a form, each of which is a message
	serversWait = 10 * time.Second // for a listing, while some are still starting
)

// elicit puts an MCP server's form or link to the owner.
func (t *turn) elicit(ctx context.Context, request gjson.Result) object {
	r := agent.Request{Kind: agent.Form, Tool: request.Get("mcp_server_name").Str, Subject: request.Get("message").Str, Detail: request.Get("url").Str}
	var keys []string
	var fields []gjson.Result
	schema := request.Get("requested_schema")
	for key, field := range schema.Get("properties").ForEach {
		q := questionOf(key.Str, field)
		q.Optional = !slices.ContainsFunc(schema.Get("required").Array(), func(name gjson.Result) bool { return name.Str == key.Str })
		if slices.ContainsFunc(r.Questions, func(other agent.Question) bool { return other.Question == q.Question }) {
			q.Question += " (" + key.Str + ")"
		}
		keys, fields, r.Questions = append(keys, key.Str), append(fields, field), append(r.Questions, q)
	}
	if t.in.OnRequest == nil || len(keys) > maxFields {
		return object{"action": "decline"}
	}
	d := t.in.OnRequest(ctx, r)
	if !d.Allow {
		return object{"action": map[bool]string{true: "cancel", false: "decline"}[d.Unanswered]}
	} else if r.Detail != "" {
		return object{"action": "accept"}
	}
	content := object{}
	for i, q := range r.Questions {
		if answer, ok := d.Answers[q.Question]; ok {
			content[keys[i]] = valueOf(q, fields[i], answer)
		}
	}
	return object{"action": "accept", "content": content}
}

// choicesOf returns the labels and values of a field, in any of the ways that a schema may list them.
func choicesOf(field gjson.Result) (labels, values []string) {
	if field.Get("items").Exists() {
		field = field.Get("items")
	}
	for i, value := range field.Get("enum").Array() {
		labels, values = append(labels, cmp.Or(field.Get("enumNames."+strconv.Itoa(i)).Str, value.Str)), append(values, value.Str)
	}
	for _, one := range append(field.Get("oneOf").Array(), field.Get("anyOf").Array()...) {
		labels, values = append(labels, cmp.Or(one.Get("title").Str, one.Get("const").Str)), append(values, one.Get("const").Str)
	}
	return labels, values
}

func questionOf(key string, field gjson.Result) agent.Question {
	kind := field.Get("type").Str
	q := agent.Question{
		Question: cmp.Or(field.Get("title").Str, key), Header: field.Get("description").Str, MultiSelect: kind == "array", Type: "text", Options: []agent.Option{},
	}
	if kind == "number" || kind == "integer" || kind == "boolean" {
		q.Type = kind
	}
	labels, _ := choicesOf(field)
	for _, label := range labels {
		q.Type, q.Options = "choice", append(q.Options, agent.Option{Label: label})
	}
	return q
}

// valueOf gives an answer the type of its field. The server itself checks it.
func valueOf(q agent.Question, field gjson.Result, answer string) any {
	switch q.Type {
	case "text":
		return answer
	case "choice":
		labels, values := choicesOf(field)
		chosen := []string{}
		for i, label := range labels {
			if answer == label || q.MultiSelect && strings.Contains("\n"+answer+"\n", "\n"+label+"\n") {
				chosen = append(chosen, values[i])
			}
		}
		if q.MultiSelect {
			return chosen
		}
		return append(chosen, answer)[0]
	case "boolean":
		return answer == "true"
	}
	if number, err := strconv.ParseFloat(answer, 64); err == nil && gjson.Valid(strconv.FormatFloat(number, 'g', -1, 64)) {
		return number
	}
	return answer
}

// tendServers takes a turn with Input.Servers. It connects again to each server that is not ready, and logs in where needed.
func (p *Process) tendServers(ctx context.Context, in agent.Input) (result agent.Result) {
	c, problems := p.child.Load(), map[string]string{}
	servers, err := c.servers(ctx)
	for _, server := range servers {
		if server.State == "failed" {
			c.request(object{"subtype": "mcp_reconnect", "serverName": server.Name})
		} else if server.State == "login" && in.OnRequest != nil && ctx.Err() == nil {
			if err := c.logIn(ctx, server.Name, in); err != nil {
				problems[server.Name] = err.Error()
			}
		}
	}
	if err == nil {
		servers, err = c.servers(ctx)
	}
	switch {
	case ctx.Err() != nil:
		result.Code = agent.CodeStopped
	case err != nil:
		result.Code, result.Detail = agent.CodeFailed, err.Error()
	}
	for i, server := range servers {
		servers[i].Detail = cmp.Or(problems[server.Name], server.Detail)
	}
	for _, g := range p.own.programs {
		for _, name := range slices.Sorted(maps.Keys(g.servers)) {
			if !slices.ContainsFunc(servers, func(s agent.Server) bool { return s.Name == name }) { // or Claude Code cannot take its settings
				_, started := p.launched.servers[name]
				servers = append(servers, agent.Server{Name: name, State: map[bool]string{true: "failed", false: "off"}[started]})
			}
		}
	}
	result.Servers = append(servers, p.own.broken...)
	return result
}

// servers lists the MCP servers, once none is starting or that has taken too long.
func (c *child) servers(ctx context.Context) (servers []agent.Server, err error) {
	states := map[string]string{"connected": "ready", "pending": "starting", "needs-auth": "login", "disabled": "off"}
	for limit := time.Now().Add(serversWait); ; {
		status, err := c.call(ctx, object{"subtype": "mcp_status"})
		servers = nil
		for _, server := range status.Get("mcpServers").Array() {
			if name := server.Get("name").Str; name != serverName {
				servers = append(servers, agent.Server{Name: name, State: cmp.Or(states[server.Get("status").Str], "failed"), Detail: server.Get("error").Str})
			}
		}
		starting := slices.ContainsFunc(servers, func(s agent.Server) bool { return s.State == "starting" })
		if !starting || time.Now().After(limit) || !backoff.Sleep(ctx, 100*time.Millisecond) {
			return servers, err
		}
	}
}

// logIn has the owner log in to a server. Its page ends on an address of this computer, which a phone cannot reach, so
// the owner sends that address instead. Claude Code keeps the login, for the terminal too.
func (c *child) logIn(ctx context.Context, server string, in agent.Input) error {
	begun, err := c.call(ctx, object{"subtype": "mcp_authenticate", "serverName": server})
	if err != nil {
		return err
	}
	if page := begun.Get("authUrl").Str; page != "" {
		d := in.OnRequest(ctx, agent.Request{Kind: agent.Login, Tool: server, Detail: page})
		if !d.Allow {
			return nil
		} else if address := d.Answers[agent.Login]; address != "" { // there is none if they used this computer's browser
			if _, err := c.call(ctx, object{"subtype": "mcp_oauth_callback_url", "serverName": server, "callbackUrl": address}); err != nil {
				return err
			}
		}
	}
	_, err = c.call(ctx, object{"subtype": "mcp_reconnect", "serverName": server})
	return err
}

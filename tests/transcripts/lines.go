package transcripts

import "time"

// message is one reply of a model.
type message struct {
	id, request, model, session string
	at                          time.Time
	usage                       Totals
}

func (g *generator) newMessage(s *session) message {
	m := message{
		id: "msg_" + g.hex(22), request: "req_" + g.hex(22), model: s.model, session: s.id, at: s.at,
		usage: Totals{1 + g.rand.Int64N(40), 4 + g.rand.Int64N(2000), g.rand.Int64N(9000), g.rand.Int64N(180_000), 1},
	}
	if g.rand.IntN(50) == 0 {
		m.request = "" // as behind a gateway
	}
	return m
}

// writeEntry writes a line of the conversation, inside the fields that all of them have.
func (g *generator) writeEntry(s *session, at time.Time, fields ...any) {
	line := object{"parentUuid", s.parent, "isSidechain", s.agent != ""}
	if s.agent != "" {
		line = append(line, "agentId", s.agent)
	}
	s.parent = g.uuid()
	g.writeLine(append(append(line, fields...),
		"uuid", s.parent, "timestamp", stamp(at), "userType", "external", "entrypoint", "cli",
		"cwd", s.cwd, "sessionId", s.id, "version", "2.1.358", "gitBranch", "main"))
}

func stamp(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000Z") }

func (g *generator) writePrompt(s *session) {
	prompt := g.cut(g.text.prose, g.size(200))
	g.writeLine(object{"type", "queue-operation", "operation", "enqueue", "timestamp", stamp(s.at), "sessionId", s.id, "content", prompt})
	g.writeEntry(s, s.at, "promptId", g.uuid(), "type", "user", "message", object{"role", "user", "content", prompt}, "permissionMode", "default")
	g.writeLine(object{"type", "last-prompt", "lastPrompt", prompt, "leafUuid", s.parent, "sessionId", s.id})
}

// writeReply writes a line for each content block. In some replies the output count grows from line to line.
func (g *generator) writeReply(s *session, m message) {
	blocks := []object{
		{"type", "thinking", "thinking", g.cut(g.text.prose, g.size(300)), "signature", g.cut(g.text.base64, 300)},
		{"type", "text", "text", g.cut(g.text.prose, g.size(200))},
		{"type", "tool_use", "id", "toolu_" + g.hex(22), "name", "Edit", "input", object{"file_path", s.cwd + "/main.go", "new_string", g.cut(g.text.code, g.size(400))}},
	}[g.rand.IntN(3):]
	growing := g.rand.IntN(4) == 0
	for i, block := range blocks {
		usage := m.usage
		if growing && i < len(blocks)-1 {
			usage.Output = int64(i + 1)
		}
		fields := object{"message", object{
			"id", m.id, "type", "message", "role", "assistant", "model", m.model, "content", []any{block},
			"stop_reason", "tool_use", "stop_sequence", nil, "usage", usageObject(usage), "stop_details", nil,
		}, "apiBlockIndex", i}
		if m.request != "" {
			fields = append(fields, "requestId", m.request)
		}
		if m.session != s.id {
			fields = append(fields, "requestSessionId", m.session)
		}
		g.writeEntry(s, m.at, append(fields, "requestRef", g.uuid(), "requestedModel", m.model, "promptCacheRequested", "5m",
			"type", "assistant", "effort", "medium", "perTurnEffort", "medium", "madeBy", "model")...)
	}
}

func usageObject(u Totals) object {
	return object{
		"input_tokens", u.Input, "cache_creation_input_tokens", u.CacheCreation, "cache_read_input_tokens", u.CacheRead,
		"output_tokens", u.Output, "output_tokens_details", object{"thinking_tokens", 0},
		"server_tool_use", object{"web_search_requests", 0, "web_fetch_requests", 0}, "service_tier", "standard",
		"cache_creation", object{"ephemeral_1h_input_tokens", 0, "ephemeral_5m_input_tokens", u.CacheCreation},
		"inference_geo", "", "iterations", []any{}, "speed", "standard", "fallback_credit", nil,
	}
}

// writeAftermath writes what follows a reply: a tool's result and now and then more, in about room bytes.
// Much of it mentions usage that must not be counted.
func (g *generator) writeAftermath(s *session, m message, room int) {
	output := g.cut(g.text.code, 40+g.size(room/2))
	var details any = object{"stdout", output, "stderr", "", "interrupted", false}
	switch g.rand.IntN(100) {
	case 0, 1:
		details = object{"status", "completed", "agentId", g.hex(17), "totalTokens", 1130, "usage", usageObject(m.usage)}
	case 2:
		quoted := object{"type", "assistant", "timestamp", stamp(s.at), "message", object{"id", "msg_" + g.hex(22), "model", m.model, "usage", usageObject(m.usage)}}
		output, details = escape(string(g.encode(nil, quoted))), quoted
	case 3:
		g.writeEntry(s, s.at, "type", "assistant", "message", object{"id", g.uuid(), "model", "<synthetic>", "role", "assistant", "usage", usageObject(Totals{})})
	case 4:
		g.writeLine(object{"type", "cost-state", "sessionId", s.id, "totalCostUSD", raw("4.56e-3"), "modelUsage", object{m.model, object{"inputTokens", 40, "outputTokens", 80}}})
	case 5, 6:
		g.writeEntry(s, s.at, "attachment", object{"type", "prompt_snapshot", "text", g.cut(g.text.prose, 8*room)}, "type", "attachment")
	case 7:
		details = object{"type", "image", "file", object{"base64", g.cut(g.text.base64, g.size(16*room))}}
	}
	result := object{"tool_use_id", "toolu_" + g.hex(22), "type", "tool_result", "content", output}
	g.writeEntry(s, s.at, "promptId", g.uuid(), "type", "user", "message", object{"role", "user", "content", []any{result}}, "toolUseResult", details)
	if g.Damage && g.rand.IntN(8) == 0 {
		g.writeBroken(s)
		g.buf = append(g.buf, g.pick("\n", "\n\n", "\nnot JSON\n", "\x00\x00\xff\n", "\n[]\n")...)
	}
}

// writeBroken writes the start of a reply, without its end or a newline.
func (g *generator) writeBroken(s *session) {
	m := g.newMessage(s)
	line := g.encode(nil, object{"type", "assistant", "timestamp", stamp(s.at), "message", object{"id", m.id, "model", m.model, "usage", usageObject(m.usage)}})
	g.buf = append(g.buf, line[:1+g.rand.IntN(len(line)-1)]...)
}

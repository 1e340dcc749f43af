package faketg

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

//go:embed testdata/*.json
var fixtures embed.FS

// FixtureNames lists the sample updates, such as "07-voice".
func FixtureNames() []string {
	names, _ := fs.Glob(fixtures, "testdata/*.json") // The pattern is valid.
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, "testdata/"), ".json")
	}
	return names
}

// FixtureJSON returns a sample update as it is stored, or "" for an unknown name. The name's number is optional.
func FixtureJSON(name string) string {
	name = strings.TrimSuffix(name, ".json")
	for _, full := range FixtureNames() {
		if full == name || full[len("00-"):] == name {
			data, _ := fixtures.ReadFile("testdata/" + full + ".json") // It was just listed.
			return string(data)
		}
	}
	return ""
}

// Fixture sends a sample update, dated now, and returns its update id.
func (b *Bot) Fixture(name string) int64 {
	b.s.t.Helper()
	raw := FixtureJSON(name)
	if raw == "" {
		b.s.t.Fatalf("faketg: no fixture %q among %q", name, FixtureNames())
	}
	defer b.lock()()
	kind := kindOf(raw)
	for _, path := range []string{kind + ".date", kind + ".edit_date"} {
		if gjson.Get(raw, path).Type == gjson.Number {
			raw = with(raw, path, b.now().Unix())
		}
	}
	return b.sendRaw(raw)
}

// SendRaw sends an update exactly as given, but for its update id, which it sets and returns. The messages, files and
// press in it become known, so the bot can reply to, download and answer them. Kinds of update that allowed_updates
// cannot name always pass it.
func (b *Bot) SendRaw(update string) int64 {
	b.s.t.Helper()
	if !gjson.Valid(update) || !gjson.Parse(update).IsObject() {
		b.s.t.Fatalf("faketg: not a JSON object: %s", update)
	}
	defer b.lock()()
	return b.sendRaw(update)
}

func (b *Bot) sendRaw(raw string) int64 {
	kind, life := kindOf(raw), messageLife
	content := gjson.Get(raw, kind)
	b.learn(content)
	if kind == "callback_query" {
		b.presses[content.Get("id").String()], life = &press{at: b.now()}, pressLife
	}
	if !slices.Contains(strings.Fields(updateKinds), kind) {
		kind = ""
	}
	return b.queue.add(kind, b.now().Add(life), func(id int64) []byte { return []byte(with(raw, "update_id", id)) })
}

const updateKinds = `message edited_message channel_post edited_channel_post business_message guest_message callback_query
	inline_query message_reaction message_reaction_count my_chat_member chat_member chat_join_request poll poll_answer
	stopped_message_generation`

// learn records every message and file within a JSON value.
func (b *Bot) learn(value gjson.Result) {
	if !value.IsObject() && !value.IsArray() {
		return
	}
	value.ForEach(func(_, child gjson.Result) bool {
		b.learn(child)
		return true
	})
	if id := value.Get("file_id").String(); id != "" && b.files[id] == nil {
		b.files[id] = &File{ID: id, Kind: "document", Data: []byte("content of " + id), claimed: value.Get("file_size").Int()}
	}
	id, chat, from := int(value.Get("message_id").Int()), value.Get("chat.id").Int(), value.Get("from.id").Int()
	if id == 0 || chat == 0 || b.chat(chat).messages[id] != nil {
		return
	}
	m := &message{Message: Message{
		ID: id, Chat: chat, From: from, Sent: time.Unix(value.Get("date").Int(), 0),
		Text: value.Get("text").String() + value.Get("caption").String(),
	}}
	if value.Get("is_topic_message").Bool() {
		m.Topic = int(value.Get("message_thread_id").Int())
	}
	b.post(m)
}

func kindOf(update string) string {
	return gjson.Get(update, `@keys.#(!="update_id")`).String()
}

func with(raw, path string, n int64) string {
	changed, _ := sjson.Set(raw, path, n) // Only an empty path fails.
	return changed
}

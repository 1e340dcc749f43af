package telegram

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bridge/tests/faketg"
)

var me = Identity{ID: faketg.BotID, Username: faketg.Username}

func TestSampleUpdatesAreRead(t *testing.T) {
	// Each entry is a path into the decoded message's JSON and its value there. No entry means that nobody spoke.
	want := map[string]map[string]string{
		"01": {"urls.0.url": "https://example.com/posts/queues?ref=share", "urls.0.hidden": "true"},
		"02": {"urls.0.url": "https://example.com/a?x=1"},
		"03": {"kind": "photo", "urls.#": "2", "urls.1.url": "example.org/v2"},
		"04": {"attachments.0.file_id": "photo-solo-y", "text": ""},
		"05": {"kind": "photo"},
		"06": {"kind": "photo"},
		"07": {"kind": "voice", "attachments.0.duration": "7"},
		"08": {"kind": "document", "attachments.0.path": ""},
		"09": {"command": "", "typed": "", "forward.kind": "user"},
		"10": {"quote.message_id": "90", "quote.from_this_bot": "true"},
		"11": {"quote.text": "TestLogout"},
		"12": {"edited": "true"},
		"13": {"message_id": "91", "from.id": "1001"},
		"14": {"from.id": "666"},
		"15": {"thread": "55", "quote": ""},
		"16": {"kind": "sticker", "typed": ""},
		"17": {"kind": "location"},
		"19": {"forward.kind": "future_origin", "typed": ""},
		"22": {"quote.from": "Release notes", "quote.from_this_bot": ""},
		"23": {"command": "start", "args": "pair_Zk3-9xQ"},
		"24": {"text": "Read the plan first.", "urls.0.url": "https://example.com/plan", "typed": ""},
		"25": {"text": "This must not wedge the poller"},
	}
	for _, name := range faketg.FixtureNames() {
		update, ok := Decode(gjson.Parse(faketg.FixtureJSON(name)), me)
		if ok != (want[name[:2]] != nil) {
			t.Errorf("%s: read is %v", name, ok)
		}
		data, _ := json.Marshal(update.Message)
		if update.Press != nil {
			data, _ = json.Marshal(update.Press)
		}
		for path, value := range want[name[:2]] {
			if got := gjson.GetBytes(data, path).String(); got != value {
				t.Errorf("%s: %s is %q, not %q", name, path, got, value)
			}
		}
	}
}

func TestCommandsAreToldFromPaths(t *testing.T) {
	for text, want := range map[string]string{
		"/Ping": "ping|", "/ping  two\nlines ": "ping|two\nlines", "/ping@BRIDGE_test_bot x": "ping|x", "/ping\u00a0x": "ping|x",
		"/ping@other_bot": "|", "/tmp/x": "|", "/my-cmd": "|", " /ping": "|", "/": "|", "ping": "|", "/" + strings.Repeat("a", 65): "|",
	} {
		raw, _ := json.Marshal(Params{"message": Params{"from": Params{"id": 1}, "chat": Params{"id": 1}, "text": text}})
		update, _ := Decode(gjson.ParseBytes(raw), me)
		if got := update.Message.Command + "|" + update.Message.Args; got != want {
			t.Errorf("%q gives %q, not %q", text, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, name := range faketg.FixtureNames() {
		f.Add(faketg.FixtureJSON(name))
	}
	f.Fuzz(func(t *testing.T, raw string) {
		update, ok := Decode(gjson.Parse(raw), me)
		if m := update.Message; m != nil {
			m.Formatting.Markdown(m.Text, true) // must not panic
		}
		if m := update.Message; ok && (update.From.ID == 0 || m != nil && m.Forward != nil && m.Typed+m.Command != "") {
			t.Errorf("an update with no sender, or a forward with words of the sender's own: %+v", update)
		}
	})
}

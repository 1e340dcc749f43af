package capture_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"bridge/host/script/api"
	"bridge/tests/fakemodel"
	"bridge/tests/faketg"
	"bridge/tests/harness"
)

func field(name, value string) faketg.Option { return faketg.Field(name, json.RawMessage(value)) }

func rich(blocks string) faketg.Option { return field("rich_message", `{"blocks":[`+blocks+`]}`) }

func allNotes(w *harness.World) string { return strings.Join(inboxNotes(w), "\n") }

const (
	stock = `{"type":"table","cells":[[{"text":"figs","is_header":true},{"text":"a|b","is_header":true}],[{"text":"12"},{"text":"5"}]]}`
	news  = `{"type":"channel","date":1797996000,"message_id":12,"chat":{"id":-1001000000009,"title":"News","username":"the_news"}}`
	photo = `[{"file_id":"far-photo","width":9,"height":9}]`
)

func TestFormattingReachesANote(t *testing.T) {
	w := world(t).Start()
	styled := faketg.Styled
	for want, send := range map[string][]any{
		"🌿 run \n```go\nif a {\n\tb()\n}\n```\n\n then rest": {"note: 🌿 run if a {\n\tb()\n} then rest", styled("pre", "if a {\n\tb()\n}", "go")},
		"\n````\n  x = ```\n````\n":                          {"note:\n  x = ```", styled("pre", "  x = ```")},
		"meet ~~Monday~~ Tuesday, ||he did it||":             {"note: meet Monday Tuesday, he did it", styled("strikethrough", "Monday "), styled("spoiler", "he did it")},
		"> one\n> `two`\n\nI disagree":                       {"note: one\ntwo\nI disagree", styled("expandable_blockquote", "one\ntwo"), styled("code", "two")},
		"\n**bold** `rm`\n":                                  {"note: bold rm", styled("bold", "note: bold"), styled("code", "rm")},
		"~~a **b**~~ **c**":                                  {"note: a b c", styled("strikethrough", "a b"), styled("bold", "b c")},
		`see [this](https://example.com/a_\(b\))`:            {"note: see this", faketg.Link("this", "https://example.com/a_(b)")},
		"~~old~~ plan\n\n![":                                 {"note: old plan", styled("strikethrough", "old"), faketg.Photo([]byte("pixels"))},
		"| figs | a\\|b |\n| --- | --- |\n| 12 | 5 |":        {"", rich(`{"type":"paragraph","text":{"type":"bold","text":"note:"}},` + stock)},
	} {
		var options []faketg.Option
		for _, option := range send[1:] {
			options = append(options, option.(faketg.Option))
		}
		w.TG.Send(send[0].(string), options...)
		w.Settle()
		w.Contains(allNotes(w), want)
	}
	w.Lacks(allNotes(w), "note:")
}

func TestFormattingChangesNoRoute(t *testing.T) {
	w := world(t).Lua(`bridge.command { name = "say", run = function(msg) msg:reply(#msg.args .. " bytes") end }`).Start()
	w.TG.Send("/say abc", faketg.Styled("code", "/say abc"))
	w.TG.WaitMessage("3 bytes")
	w.TG.Send("directive: use tabs spaces", faketg.Styled("strikethrough", "tabs"), faketg.Styled("italic", "directive:"))
	w.TG.Send("PAUSE", faketg.Styled("bold", "PAUSE"))
	w.TG.WaitMessage("Paused")
	w.Contains(w.CLI("directives").Stdout, "use ~~tabs~~ spaces")
}

func TestTheAgentSeesTablesCodeAndAnotherChatsPhoto(t *testing.T) {
	w := world(t).WithClaude().Start()
	w.Model.Script(fakemodel.Text("Seventeen."), poll, fakemodel.Text("A fig."))
	w.TG.Send("", rich(stock+`,{"type":"pre","language":"sh","text":"ls -l"}`))
	w.TG.WaitMessage("Seventeen.")
	if first := w.Model.Wait(1); !first.Contains("| 12 | 5 |") || !first.Contains("```sh") {
		t.Errorf("the first request is %s", first.Body)
	}
	w.TG.Send("what is that?", faketg.Styled("code", "that"), field("external_reply", `{"origin":`+news+`,"photo":`+photo+`}`))
	w.TG.WaitMessage("A fig.")
	polled := result(w, 3)
	w.Contains(polled, "what is `that`?", `"kind": "photo"`, "https://t.me/the_news/12")
	if len(polledPaths(polled)) != 1 {
		t.Errorf("the photo was not handed over: %s", polled)
	}
}

func TestEachKindOfForwardIsWrittenOut(t *testing.T) {
	w := world(t)
	kinds := map[string]faketg.Option{
		"Lunch?\n\n- Soup (🗳 3)\n- Figs ✓\n\nThey are ripe": field("poll", `{"question":"Lunch?","correct_option_ids":[1],
			"explanation":"They are ripe","options":[{"text":"Soup","voter_count":3},{"text":"Figs","voter_count":0}]}`),
		"Trip\n\n- [x] Tickets\n- [ ] Bags": field("checklist", `{"title":"Trip",
			"tasks":[{"id":1,"text":"Tickets","completion_date":5},{"id":2,"text":"Bags"}]}`),
		"🎲 4":                          field("dice", `{"emoji":"🎲","value":4}`),
		"Tree\n\nOne fig\n\n12.50 EUR": field("invoice", `{"title":"Tree","description":"One fig","currency":"EUR","total_amount":1250}`),
		"Chess\n\nMate in two":         field("game", `{"title":"Chess","description":"Mate in two"}`),
		"A mug\n\n- winner_count: 3":   field("giveaway", `{"prize_description":"A mug","winner_count":3,"winners_selection_date":5}`),
		"https://t.me/ann/s/7":         field("story", `{"id":7,"chat":{"id":5,"first_name":"Ann","username":"ann"}}`),
		"EMAIL:ann@example.com":        field("contact", `{"first_name":"Ann","phone_number":"+1","vcard":"EMAIL:ann@example.com"}`),
		"[Open](https://example.com/b)": field("reply_markup", `{"inline_keyboard":[[{"text":"x","callback_data":"x"}],
			[{"text":"Open","url":"https://example.com/b"}]]}`),
		"## Plan\n\n1. [x] dig\n   \n   - deep\n2. 10^(2) 🌿 $x$": rich(`{"type":"heading","size":2,"text":"Plan"},{"type":"list","items":[
			{"label":"1.","has_checkbox":true,"is_checked":true,"blocks":[{"type":"paragraph","text":"dig"},
				{"type":"list","items":[{"label":"•","blocks":[{"type":"paragraph","text":"deep"}]}]}]},
			{"label":"2.","blocks":[{"type":"paragraph","text":["10",{"type":"superscript","text":"2"}," ",
				{"type":"custom_emoji","alternative_text":"🌿"}," ",{"type":"mathematical_expression","expression":"x"}]}]}]}`),
		"More\n\n> said\n> \n> Ann\n\nA tree\n\nBob": rich(`{"type":"details","summary":"More","blocks":[
			{"type":"blockquote","credit":"Ann","blocks":[{"type":"paragraph","text":"said"}]}]},
			{"type":"photo","photo":` + photo + `,"caption":{"text":"A tree","credit":"Bob"}}`),
		"| a | b |  |\n|  | c | d |": rich(`{"type":"table","cells":[[{"text":"a","rowspan":2},{"text":"b","colspan":2}],[{"text":"c"},{"text":"d"}]]}`),
	}
	for _, kind := range kinds {
		w.TG.Send("", kind, field("forward_origin", news))
	}
	w.Start().Settle()
	saved := allNotes(w)
	for want := range kinds {
		w.Contains(saved, want)
	}
	w.Contains(saved, "Forwarded from News:", "2026-12-23 03:20 UTC https://t.me/the_news/12", "](attachments/")
	w.Lacks(saved, "cannot read")
}

func TestAForwardLeadsBackToItsSource(t *testing.T) {
	w := world(t)
	w.TG.Send("a", field("forward_origin", `{"type":"channel","date":60,"message_id":3,"chat":{"id":-1001234,"title":"Closed"}}`))
	w.TG.Send("b", field("forward_origin", `{"type":"hidden_user","date":120,"sender_user_name":"Shy"}`))
	w.TG.Send("c", faketg.Forwarded())
	w.Start().Settle()
	w.Contains(allNotes(w), "Closed", "1970-01-01 00:01 UTC https://t.me/c/1234/3", "Shy", "1970-01-01 00:02 UTC\n", "https://t.me/o1ive_owner")
}

func TestAForwardOfAnUnknownKindSaysThatItWasNotRead(t *testing.T) {
	w := world(t).Start()
	w.TG.Send("", field("hologram", `{}`), field("forward_origin", news))
	w.TG.WaitMessage("I cannot read this")
	w.Contains(onlyNote(w), "https://t.me/the_news/12")
}

func TestASwipedPlaceOrTaskIsQuoted(t *testing.T) {
	w := world(t).Start()
	w.TG.Send("note: here", field("external_reply", `{"origin":`+news+`,"location":{"latitude":1.5,"longitude":2.5}}`))
	w.TG.Send("note: this one", field("reply_to_checklist_task_id", "2"), field("reply_to_message",
		`{"message_id":900,"checklist":{"title":"Trip","tasks":[{"id":1,"text":"Tickets"},{"id":2,"text":"Bags"}]}}`))
	w.Settle()
	w.Contains(allNotes(w), "[1.5, 2.5]", "In reply to:\n\nBags\n")
}

func TestTelegramsNoticesGetNoAnswer(t *testing.T) {
	w := world(t).Start()
	for _, notice := range strings.Fields(`checklist_tasks_done checklist_tasks_added poll_option_added poll_option_deleted pinned_message
		forum_topic_edited general_forum_topic_hidden new_chat_members left_chat_member video_chat_started successful_payment refunded_payment
		users_shared chat_shared gift unique_gift gift_upgrade_sent connected_website proximity_alert_triggered giveaway_created
		giveaway_completed paid_message_price_changed direct_message_price_changed paid_messages_waived suggested_post_approved
		ton_wallet_transfer web_app_data passport_data managed_bot_created message_auto_delete_timer_changed chat_background_set`) {
		w.TG.Send("", field(notice, "{}"))
	}
	w.TG.SendRaw(fmt.Sprintf(`{"edited_message":{"message_id":900,"date":%d,"from":{"id":%d},"chat":{"id":%[2]d},
		"checklist":{"title":"Trip","tasks":[{"id":1,"text":"Bags","completion_date":5}]}}}`, time.Now().Unix(), faketg.Owner))
	w.TG.Send("note: last")
	w.TG.WaitMessage("Saved")
	if w.Settle(); len(w.TG.Texts()) != 1 {
		t.Errorf("the answers are %q", w.TG.Texts())
	}
}

func TestALeadingMentionOfTheBotIsOnlyAnAddress(t *testing.T) {
	w := world(t).WithFakeAgent()
	w.Write(".env", w.Read(".env")+fmt.Sprintln("TELEGRAM_ALLOWED_CHAT_IDS=", faketg.Group))
	w.Lua(`bridge.command { name = "say", run = function(msg) msg:reply("<" .. msg.args .. ">") end }`).Start()
	bot, group := "@"+faketg.Username, faketg.InChat(faketg.Group)
	for i, address := range []string{bot + " ", strings.ToUpper(bot) + ", ", bot + ":", bot + "\n", bot + "\u00a0"} {
		w.TG.Send(fmt.Sprint(address, "/say ", i), group)
		w.TG.WaitMessage(fmt.Sprintf("<%d>", i))
	}
	w.TG.Send(bot+" note: 🌿 figs plums", group, faketg.Styled("strikethrough", "figs"))
	w.TG.Send(bot+" note: a caption", group, faketg.Photo([]byte("pixels")))
	w.Settle()
	w.Contains(allNotes(w), "\n🌿 ~~figs~~ plums", "\na caption")
	w.Lacks(allNotes(w)+fmt.Sprint(w.TG.Texts()), bot, "echo")

	w.TG.Send(bot+" hello", group)
	w.TG.WaitMessage("echo: hello")
	w.TG.Send(bot+"_two /say other", group)
	for _, stop := range [][2]string{{"/stop", "Stopped"}, {"PAUSE", "Paused"}} {
		w.Settle()
		w.TG.Send(bot+" fake:wait", group)
		w.WaitStatus("the run", func(s api.Status) bool { return len(s.Runs) == 1 && !s.Runs[0].Started.IsZero() })
		w.TG.Send(bot+" "+stop[0], group)
		w.TG.WaitMessage(stop[1])
	}
	w.Lacks(fmt.Sprint(w.TG.Texts()), "<other>")
}

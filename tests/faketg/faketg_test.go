package faketg

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// body returns a response's body, or "cut" if there was none.
func body(response *http.Response, err error) string {
	if err != nil {
		return "cut"
	}
	data, err := io.ReadAll(response.Body)
	if errors.Join(err, response.Body.Close()) != nil {
		return "cut"
	}
	return string(data)
}

// call posts JSON, to the owner's chat unless params say otherwise.
func (b *Bot) call(method string, params object) string {
	all := object{"chat_id": Owner}
	for name, value := range params {
		all[name] = value
	}
	data, err := json.Marshal(all)
	if err != nil {
		panic(err)
	}
	return body(http.Post(b.s.URL+"/bot"+b.Token+"/"+method, "application/json", bytes.NewReader(data)))
}

// poll returns a path within the updates, without waiting and clear of the brakes on a repeated offset.
func (s *Server) poll(offset int64, path string) string {
	s.Advance(4 * time.Second)
	return gjson.Get(s.call("getUpdates", object{"offset": offset}), "result."+path).String()
}

func (b *Bot) inBackground(method string, params object) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- b.call(method, params) }()
	return answer
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %.300s, want %s", got, want)
	}
}

func TestOnlyAnOffsetInRangeDeletesUpdates(t *testing.T) {
	tg := New(t)
	tg.SetNextUpdateID(5)
	tg.Send("a")
	tg.Send("b")
	contains(t, tg.poll(0, "#.update_id"), "[5,6]")
	contains(t, tg.poll(18, "#.update_id"), "[5,6]")
	contains(t, tg.poll(6, "#.update_id"), "[6]")
	contains(t, tg.poll(7, "#.update_id"), "[]")
	tg.Redeliver(5)
	contains(t, tg.poll(7, "#.message.text"), `["a"]`)
	contains(t, tg.poll(6, "#.update_id"), "[]")
	if other := tg.AddBot(43, "other_bot"); other.Send("c").UpdateID == 0 || other.Pending() != 1 || tg.Pending() != 0 {
		t.Error("the bots share a queue")
	}
}

func TestUpdatesExpireAndAreFiltered(t *testing.T) {
	tg := New(t)
	tg.Send("stale", Date(time.Now().Add(-25*time.Hour)))
	m := tg.Send("kept")
	tg.Fixture("callback-query")
	contains(t, tg.poll(0, "#"), "2")
	tg.Advance(pressLife)
	contains(t, tg.poll(0, "#"), "1")
	tg.call("getUpdates", object{"allowed_updates": []string{"message"}})
	if tg.Edit(m, "changed").UpdateID != 0 {
		t.Error("the edit passed the filter")
	}
}

func TestTheParkedPollerGetsTheConflict(t *testing.T) {
	tg := New(t)
	first := tg.inBackground("getUpdates", object{"timeout": 50})
	tg.WaitPolling()
	second := tg.inBackground("getUpdates", object{"timeout": 50})
	contains(t, <-first, "terminated by other getUpdates")
	tg.SetWebhook("https://example.com/hook")
	contains(t, <-second, "terminated by setWebhook")
	contains(t, tg.call("getUpdates", nil), "webhook is active")
	contains(t, tg.call("getWebhookInfo", nil), "example.com/hook")
	tg.call("deleteWebhook", nil)
	third := tg.inBackground("getUpdates", object{"timeout": 50})
	tg.Conflict()
	contains(t, <-third, `"error_code":409`)
}

func TestWhatAUserSends(t *testing.T) {
	tg := New(t)
	first := tg.Send("😀 /my-cmd /tmp/x https://example.com/a. See this", Link("this", "https://example.com/b"))
	if got := slices.Concat(first.Styled("bot_command"), first.Styled("url"), first.Styled("text_link")); fmt.Sprint(got) != "[/my https://example.com/a this]" {
		t.Errorf("marked %q", got)
	}
	tg.Send("r", ReplyTo(first), Quote("See"), Forwarded(), ViaBot())
	tg.Send("t", InChat(Forum), InTopic(9), From(Stranger))
	tg.SendAlbum("two", []Option{Photo([]byte("1")), Document("a.pdf", []byte("2"))})
	tg.Send("", Voice([]byte("3")))
	tg.Send("", Sticker("👍"))
	var u []models.Update
	if err := json.Unmarshal([]byte(tg.poll(0, "@this")), &u); err != nil || len(u) != 7 {
		t.Fatal(len(u), err)
	}
	if m := u[1].Message; m.ReplyToMessage.ID != first.ID || m.Quote.Position != 41 || m.ForwardOrigin == nil || m.ViaBot == nil {
		t.Errorf("reply: %+v", m.Quote)
	}
	if m := u[2].Message; m.From.ID != Stranger || !m.IsTopicMessage || m.ReplyToMessage.ForumTopicCreated == nil {
		t.Errorf("topic: %+v", m)
	}
	if a, b := u[3].Message, u[4].Message; a.Caption != "two" || len(a.Photo) != 2 || b.MediaGroupID != a.MediaGroupID || b.Document.FileName != "a.pdf" {
		t.Errorf("album: %+v, %+v", a, b)
	}
	if u[5].Message.Voice == nil || u[6].Message.Sticker.Emoji != "👍" {
		t.Error("no voice note or sticker")
	}
}

func TestFixturesCanBeAnswered(t *testing.T) {
	tg := New(t)
	for _, name := range FixtureNames() {
		tg.Fixture(name)
	}
	contains(t, tg.poll(0, "#"), fmt.Sprint(len(FixtureNames())))
	contains(t, tg.call("sendMessage", object{"chat_id": Forum, "message_thread_id": 55, "text": "a", "reply_parameters": object{"message_id": 115}}), `"ok":true`)
	contains(t, tg.call("answerCallbackQuery", object{"callback_query_id": "4300000000000000013"}), `"ok":true`)
	contains(t, tg.call("getFile", object{"file_id": "photo-solo-y"}), `"ok":true`)
}

func TestRefusals(t *testing.T) {
	tg := New(t)
	theirs := tg.Send("hello").ID
	tg.call("sendMessage", object{"text": "mine"})
	mine := tg.Next().ID
	entities := func(list ...object) object { return object{"text": "a😀bc", "entities": list} }
	entity := func(kind string, offset, length int) object {
		return object{"type": kind, "offset": offset, "length": length, "url": "http://localhost:3000"}
	}
	for _, c := range []struct {
		method string
		params object
		want   string
	}{
		{"sendMessage", object{"text": strings.Repeat("😀", 4096)}, `"ok":true`},
		{"sendMessage", object{"text": strings.Repeat("a", 4097)}, "message is too long"},
		{"sendMessage", object{"text": " \n"}, "text must be non-empty"},
		{"sendMessage", object{"text": " a\tb\r\u202ec\n"}, `"text":"a bc"`},
		{"sendMessage", object{"text": "a", "chat_id": Stranger}, "chat not found"},
		{"sendMessage", object{"text": "a", "message_thread_id": 3}, "thread not found"},
		{"sendMessage", object{"text": "a", "reply_parameters": object{"message_id": 3}}, "to be replied not found"},
		{"sendMessage", entities(entity("bold", 0, 6)), "ends after the end"},
		{"sendMessage", entities(entity("bold", 0, 2)), "middle of a UTF-16 symbol"},
		{"sendMessage", entities(entity("text_link", 0, 1)), "Wrong HTTP URL"},
		{"sendMessage", entities(entity("bold", 0, 4), entity("italic", 3, 2)), "overlaps"},
		{"sendMessage", entities(entity("bold", 0, 5), entity("code", 3, 2)), "overlaps"},
		{"sendMessage", object{"text": "a", "reply_markup": nil}, "object expected"},
		{"sendMessage", object{"text": "a", "reply_markup": object{"inline_keyboard": nil}}, "must be of type Array"},
		{"sendMessage", object{"text": "a", "reply_markup": object{"inline_keyboard": [][]Button{{{Text: "a", Data: strings.Repeat("é", 33)}}}}}, "BUTTON_DATA_INVALID"},
		{"editMessageText", object{"message_id": mine, "text": "mine "}, "not modified"},
		{"editMessageText", object{"message_id": theirs, "text": "a"}, "can't be edited"},
		{"deleteMessage", object{"message_id": mine}, `"ok":true`},
		{"editMessageReplyMarkup", object{"message_id": mine}, "to edit not found"},
		{"setMessageReaction", object{"message_id": theirs, "reaction": []object{{"type": "emoji", "emoji": "✅"}}}, "REACTION_INVALID"},
		{"setMyCommands", object{"commands": []object{{"command": "my-cmd", "description": "a"}}}, "BOT_COMMAND_INVALID"},
		{"sendChatAction", object{"action": "thinking"}, "wrong parameter action"},
		{"answerCallbackQuery", object{"callback_query_id": "9"}, "query is too old"},
		{"sendDocument", nil, "no document in the request"},
		{"sendNothing", nil, "method not found"},
	} {
		contains(t, tg.call(c.method, c.params), c.want)
	}
	contains(t, body(http.PostForm(tg.URL+"/bot"+tg.Token+"/sendMessage", url.Values{"chat_id": {"1001"}, "text": {"\xff"}})), "UTF-8")
	contains(t, body(http.Get(tg.URL+"/bot42:wrong/getMe")), `"error_code":401`)
}

func client(t *testing.T, tg *Server) *bot.Bot {
	api, err := bot.New(tg.Token, bot.WithServerURL(tg.URL), bot.WithCheckInitTimeout(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	return api
}

func TestAConversationThroughTheLibrary(t *testing.T) {
	tg, ctx := New(t), context.Background()
	api := client(t, tg)
	ok := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	asked := tg.Send("go")
	ok(api.SetMyCommands(ctx, &bot.SetMyCommandsParams{Commands: []models.BotCommand{{Command: "stop", Description: "Stop"}}}))
	ok(api.SendChatAction(ctx, &bot.SendChatActionParams{ChatID: Owner, Action: models.ChatActionTyping}))
	ok(api.SendMessage(ctx, &bot.SendMessageParams{ChatID: Owner, Text: "Run it?", ReplyMarkup: models.InlineKeyboardMarkup{
		InlineKeyboard: [][]models.InlineKeyboardButton{{{Text: "Allow", CallbackData: "y"}, {Text: "Allow all", CallbackData: "a"}}},
	}}))
	question := tg.WaitMessage("Run")
	pressed := tg.Press(question, "Allow")
	contains(t, tg.poll(pressed.UpdateID, "#.callback_query.data"), `["y"]`)
	ok(api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: pressed.ID, Text: "Allowed"}))
	contains(t, tg.WaitAnswer(pressed), "Allowed")
	ok(api.EditMessageText(ctx, &bot.EditMessageTextParams{ChatID: Owner, MessageID: question.ID, Text: "Running"}))
	ok(api.SendMessage(ctx, &bot.SendMessageParams{ChatID: Owner, Text: "Run over", DisableNotification: true}))
	tg.call("setMessageReaction", object{"message_id": asked.ID, "reaction": []object{{"type": "emoji", "emoji": "👍"}}})

	tg.WaitChange(asked, func(m Message) bool { return m.Reaction == "👍" })
	contains(t, tg.WaitMessage("Run").Text, "Run over")
	contains(t, tg.WaitFor(func(m Message) bool { return m.Silent }).Text, "Run over")
	if edited := tg.WaitAfter(question, "Run"); len(edited.Buttons) > 0 || !slices.Equal(edited.Edits, []string{"Run it?"}) {
		t.Errorf("after the edit: %s", edited)
	}
	if tg.Typing(Owner) || len(tg.Chat(Owner)) != 3 || len(tg.Commands(Owner)) != 1 || len(tg.Refused()) > 0 {
		t.Error(tg.Transcript())
	}
}

func TestFiles(t *testing.T) {
	tg, ctx := New(t), context.Background()
	api := client(t, tg)
	fetch := func(m Message) string { return tg.call("getFile", object{"file_id": m.File.ID}) }
	path := gjson.Get(fetch(tg.Send("", Voice([]byte("sound")))), "result.file_path").String()
	contains(t, body(http.Get(tg.URL+"/file/bot"+tg.Token+"/"+path)), "sound")
	big := tg.Send("", Document("big.zip", []byte("zip")), FileSize(maxDownload+1))
	contains(t, fetch(big), "file is too big")
	tg.ServeLocalFiles()
	data, _ := os.ReadFile(gjson.Get(fetch(big), "result.file_path").String())
	contains(t, string(data), "zip")

	document := &bot.SendDocumentParams{ChatID: Owner, Document: &models.InputFileUpload{Filename: "a.md", Data: strings.NewReader("text")}}
	_, err := api.SendDocument(ctx, document)
	contains(t, fmt.Sprint(err, tg.Next()), `document "a.md", 4 bytes`)
	_, err = api.SendDocument(ctx, document)
	contains(t, fmt.Sprint(err), "file must be non-empty")
	for width, want := range map[int]string{20: "<nil>", 21: "PHOTO_INVALID_DIMENSIONS"} {
		var picture bytes.Buffer
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
			t.Fatal(err)
		}
		_, err = api.SendPhoto(ctx, &bot.SendPhotoParams{ChatID: Owner, Photo: &models.InputFileUpload{Filename: "a.png", Data: &picture}})
		contains(t, fmt.Sprint(err), want)
	}
	for sound, want := range map[string]string{"OggS": "<nil>", "\xff\xfb\x90": "<nil>", "RIFF": "must be OGG"} {
		_, err = api.SendVoice(ctx, &bot.SendVoiceParams{ChatID: Owner, Voice: &models.InputFileUpload{Filename: "a", Data: strings.NewReader(sound)}})
		contains(t, fmt.Sprint(err), want)
	}
}

func TestFaults(t *testing.T) {
	tg := New(t)
	for _, fault := range []Fault{RetryAfter(3), BadGateway(), Migrated(-5), CutBefore(), CutAfter(), Delay(time.Millisecond)} {
		tg.Fail("sendMessage", fault.Times(1))
	}
	for i, want := range []string{`"retry_after":3`, "<html>", `"migrate_to_chat_id":-5`, "cut", "cut", `"ok":true`} {
		contains(t, tg.call("sendMessage", object{"text": fmt.Sprint(i)}), want)
	}
	isHeld := func(c Call) bool { return c.Params["text"] == "held" }
	release := tg.Fail(Any, Hang().When(isHeld))
	held := tg.inBackground("sendMessage", object{"text": "held"})
	tg.WaitCall("sendMessage", isHeld)
	tg.call("sendMessage", object{"text": "free"})
	release()
	<-held
	contains(t, fmt.Sprint(tg.Texts()), "[4 5 free held]")

	parked := tg.inBackground("getUpdates", object{"timeout": 50})
	tg.WaitPolling()
	tg.Fail("getUpdates", Status(401, "Unauthorized"))
	contains(t, <-parked, `"result":[]`)
	contains(t, tg.call("getUpdates", nil), "Unauthorized")
}

type failing struct {
	testing.TB
	report chan string
}

func (f failing) Fatalf(format string, args ...any) {
	f.report <- fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestAFailedWaitShowsTheChat(t *testing.T) {
	f := failing{t, make(chan string)}
	tg := New(f)
	tg.Patience = time.Millisecond
	tg.Send("ping")
	go tg.WaitMessage("pong")
	contains(t, <-f.report, `user 1001: "ping"`)
}

// BenchmarkEcho is a whole exchange: a message, its poll, the reply and the wait for it.
func BenchmarkEcho(b *testing.B) {
	tg := New(b)
	for b.Loop() {
		m := tg.Send("ping")
		tg.call("getUpdates", object{"offset": m.UpdateID})
		tg.call("sendMessage", object{"text": "pong"})
		tg.WaitMessage("pong")
	}
}

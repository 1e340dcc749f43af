package outbox

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
	"bridge/host/store"
	"bridge/tests/faketg"
	"bridge/tests/must"
)

var private, group = chat.Place{Chat: faketg.Owner}, chat.Place{Chat: faketg.Forum}

// bench is an outbox before the fake Telegram, in a synctest bubble. It is also the author of all that is said.
type bench struct {
	*Outbox
	t  *testing.T
	tg *faketg.Server
}

func play(t *testing.T, test func(*bench)) {
	quiet, dir := slog.New(slog.DiscardHandler), t.TempDir()
	db := must.Get(store.OpenScratch(dir, quiet))
	defer func() { must.Do(db.Close()) }()
	synctest.Test(t, func(t *testing.T) {
		defer must.Get(db.Afresh())()
		b := &bench{t: t, tg: faketg.Offline(t)}
		b.Outbox = must.Get(Open(Config{
			DB: db.DB, API: b, Bot: faketg.BotID, Spool: dir + "/spool", Log: quiet, Messages: quiet, Refused: func(Refusal) {},
			Redact: strings.NewReplacer("se_cret", "[token]").Replace,
		}))
		defer time.Sleep(time.Minute) // calls that are on their way land
		defer b.Close(0)
		test(b)
	})
}

func (b *bench) Call(ctx context.Context, method string, params telegram.Params) (gjson.Result, error) {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/bot"+b.tg.Token+"/"+method, bytes.NewReader(store.Encode(params)))
	request.Header.Set("Content-Type", "application/json")
	response := httptest.NewRecorder()
	b.tg.ServeHTTP(response, request)
	body := gjson.ParseBytes(response.Body.Bytes())
	if body.Get("ok").Bool() {
		return body.Get("result"), nil
	}
	wait := time.Duration(body.Get("parameters.retry_after").Int()) * time.Second
	return body, &telegram.Error{Status: response.Code, Description: body.Get("description").Str, RetryAfter: wait}
}

func (b *bench) Cause(content string) Cause { return Cause{Event: 1, Key: content} }

func (b *bench) Defer(write store.Write, committed func()) {
	must.Do(b.DB.Do(write))
	committed()
}

// say returns a message's id, and how long it took to arrive.
func (b *bench) say(at chat.Place, text string) (int64, time.Duration) {
	began := time.Now()
	id := must.Get(b.Send(b, Message{Place: at, Text: text}))
	return id, b.tg.WaitMessage(text).Sent.Sub(began)
}

func (b *bench) check(what string, ok bool, got any) {
	b.t.Helper()
	if !ok {
		b.t.Errorf("%s: got %v\n%s", what, got, b.tg.Transcript())
	}
}

func (b *bench) rest() {
	time.Sleep(time.Hour)
	unsent, _, _ := b.Backlog()
	b.check("all is sent", unsent == 0, unsent)
}

func TestAnAnswerPassesAHundredReactionsOfWhichTheLatestGo(t *testing.T) {
	play(t, func(b *bench) {
		b.tg.Throttle()
		var last faketg.Message
		for range 100 {
			last = b.tg.Send("waits")
			must.Do(b.React(b, private, int64(last.ID), "👀", true))
		}
		_, took := b.say(private, "alive")
		b.check("the answer's time", took < faketg.Latency, took)
		b.rest()
		calls := len(b.tg.Calls("setMessageReaction"))
		b.check("reactions", calls <= maxReactions+1 && b.tg.Current(last).Reaction == "👀", calls)
	})
}

func TestAReactionThatIsAllTheAnswerArrivesWhateverTelegramDoes(t *testing.T) {
	play(t, func(b *bench) {
		b.tg.Throttle()
		var joined []faketg.Message
		for i := range 30 {
			joined = append(joined, b.tg.Send("and this"))
			must.Do(b.React(b, private, int64(joined[i].ID), "👀", true))
			time.Sleep(time.Second)
		}
		b.tg.Fail("sendMessage", faketg.RetryAfter(5).Times(1))
		id, _ := b.say(private, "answer")
		b.tg.Fail("setMessageReaction", faketg.Status(http.StatusBadGateway, "Bad Gateway").Times(250))
		for _, m := range joined {
			must.Do(b.React(b, private, int64(m.ID), "👌", false))
		}
		must.Do(b.Edit(b, id, Message{Text: "edited"}))
		time.Sleep(3 * time.Second)
		b.check("an edit passes them", b.tg.Texts()[0] == "edited", b.tg.Texts())
		b.rest()
		for _, m := range joined {
			b.check("a reaction", b.tg.Current(m).Reaction == "👌", b.tg.Current(m).Reaction)
		}
	})
}

// stream shows ever new progress in three topics, until the test ends.
func (b *bench) stream(at chat.Place) {
	for at.Thread = 2; at.Thread <= 4; at.Thread++ {
		b.tg.AddChat(at.Chat, int(at.Thread))
		p := b.Progress(at, 1)
		go func() {
			for i := 0; b.ctx.Err() == nil; i++ {
				p.Set(fmt.Sprint("step ", i))
				time.Sleep(200 * time.Millisecond)
			}
		}()
	}
}

func TestThreeTopicsShareOneBudgetForProgressThatShrinks(t *testing.T) {
	for _, at := range []chat.Place{private, group} {
		play(t, func(b *bench) {
			b.tg.Throttle()
			b.stream(at)
			before, most := 0, 20
			for minute := range 10 {
				time.Sleep(time.Minute)
				calls := len(b.tg.Calls(faketg.Any)) - before
				b.check(fmt.Sprint("updates in minute ", minute), 3 <= calls && calls <= most, calls)
				before, most = before+calls, 12
			}
			for _, m := range b.tg.Messages() {
				b.check("each topic's share", len(m.Edits) >= before/3-2, len(m.Edits))
			}
			b.check("refusals", len(b.tg.Refused()) == 0, b.tg.Refused())
		})
	}
}

func TestProgressLeavesAGroupRoomForAnswers(t *testing.T) {
	play(t, func(b *bench) {
		b.tg.Throttle()
		b.stream(group)
		time.Sleep(34 * time.Second)
		for i := range 10 {
			_, took := b.say(group, fmt.Sprint("answer ", i))
			b.check("an answer's time", took < 1500*time.Millisecond, took)
			time.Sleep(2 * time.Second)
		}
	})
}

func TestAThrottledEditLetsTheAnswerPassAndOnlyItsLatestFormGoes(t *testing.T) {
	play(t, func(b *bench) {
		id, _ := b.say(private, "first")
		b.tg.Fail("editMessageText", faketg.RetryAfter(280).Times(1))
		for i := range 5 {
			must.Do(b.Edit(b, id, Message{Text: fmt.Sprint("edit ", i)}))
		}
		must.Do(b.Edit(b, id, Message{Buttons: [][]chat.Button{{{Text: "Go", Action: "go"}}}}))
		_, took := b.say(private, "answer")
		b.check("the answer's time", took == 0, took)
		b.rest()
		m, calls := b.tg.Messages()[0], b.tg.Calls("editMessageText")
		b.check("the message", m.Text == "edit 4" && len(m.Buttons) == 1, m)
		b.check("the edits", len(calls) == 2 && calls[1].At.Sub(calls[0].At) >= 280*time.Second, calls)
	})
}

func TestAnEditThatStepsAsideLateDoesNotUndoALaterOne(t *testing.T) {
	play(t, func(b *bench) {
		id, _ := b.say(private, "first")
		b.tg.Fail("sendMessage", faketg.RetryAfter(5).Times(1))
		must.Get(b.Send(b, Message{Place: private, Text: "answer"}))
		time.Sleep(time.Second)
		b.mu.Change(func() { b.budget(private.Chat).refused = time.Time{} }) // as if the edit had come before the 429
		must.Do(b.Edit(b, id, Message{Text: "old"}))
		b.mu.Change(func() { b.budget(private.Chat).refused = time.Now() })
		must.Do(b.Edit(b, id, Message{Text: "new"}))
		b.rest()
		b.check("the chat", slices.Equal(b.tg.Texts(), []string{"new", "answer"}), b.tg.Texts())
	})
}

func TestAnswersKeepThePaceThatTheServerShows(t *testing.T) {
	for _, throttled := range []bool{false, true} {
		play(t, func(b *bench) {
			began, limit := time.Now(), time.Second
			if throttled {
				b.tg.Throttle()
				limit = 34 * time.Second
			} else {
				b.tg.Fail("sendMessage", faketg.RetryAfter(1).Times(1)) // one refusal shows no pace
			}
			var want []string
			for i := range 30 {
				want = append(want, fmt.Sprint("answer ", i))
				must.Get(b.Send(b, Message{Place: private, Text: want[i]}))
			}
			took := b.tg.WaitMessage("answer 29").Sent.Sub(began)
			b.check("the time", took <= limit, took)
			b.check("the order and refusals", slices.Equal(b.tg.Texts(), want) && len(b.tg.Refused()) <= 2, len(b.tg.Refused()))
		})
	}
}

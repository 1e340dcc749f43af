package outbox

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"bridge/host/chat"
	"bridge/tests/faketg"
	"bridge/tests/must"
)

// wide is one rich message, and several of text with entities.
var wide = "| a long name for this column | and another for that one |\n|-|-|\n" + strings.Repeat("| x | y |\n", 150)

func TestARichMessageStandsForAllItsPartsAndTakesTheirButtons(t *testing.T) {
	play(t, func(b *bench) {
		id := must.Get(b.Send(b, Message{Place: private, Text: wide, Rich: true, Buttons: [][]chat.Button{{{Text: "Go", Action: "go"}}}}))
		b.say(private, "behind")
		all := b.tg.Messages()
		b.check("the messages", len(all) == 2 && strings.Count(all[0].Text, "x | y") == 150, len(all))
		press := &chat.Press{Place: private, ID: 7, Key: all[0].Buttons[0][0].Data}
		must.Do(b.Resolve(press))
		b.check("the press", press.Button != nil && press.Message.ID == id, press)
		b.check("its arrival", must.Get(b.Arrival(id)).MessageID == int64(all[0].ID), id)
		b.check("nothing is left for a restart", len(must.Get(b.unfinished(0))) <= 1, nil)
	})
}

func TestARichMessageFallsBackWhole(t *testing.T) {
	for name, c := range map[string]struct {
		fault faketg.Fault
		tries int
	}{
		"an old server": {faketg.Status(404, "Not Found: method not found"), 1},
		"a refusal":     {faketg.Status(400, "Bad Request: RICH_MESSAGE_INVALID"), 2},
		"a crash":       {faketg.Status(500, "Internal Server Error"), 4},
	} {
		play(t, func(b *bench) {
			b.tg.Fail("sendRichMessage", c.fault)
			for range 2 {
				must.Get(b.Send(b, Message{Place: private, Text: wide, Rich: true}))
			}
			b.rest()
			tries := len(b.tg.Calls("sendRichMessage"))
			b.check(name, strings.Count(strings.Join(b.tg.Texts(), "\n"), "that one: y") == 300 && tries == c.tries, tries)
		})
	}
}

func TestNoSecretLeavesInARichMessageOrAButton(t *testing.T) {
	play(t, func(b *bench) {
		must.Get(b.Send(b, Message{Place: private, Text: "# Key\n\nse\\_**cret**", Rich: true}))
		m := b.tg.Next()
		b.check("the message", m.Text == "Key\n\n[token]", m)
		_, err := b.Send(b, Message{Place: private, Text: "a", Buttons: [][]chat.Button{{{Text: "Copy", Copy: "se_cret"}}}})
		b.check("the button", err != nil, err)
	})
}

func TestButtonsThatAreRefusedGoWithoutColoursAndCopying(t *testing.T) {
	play(t, func(b *bench) {
		m := Message{Place: private, Text: "a", Buttons: [][]chat.Button{{{Text: "Copy", Copy: "x"}, {Text: "Go", Action: "go", Style: "danger"}}}}
		must.Get(b.Send(b, m))
		keys := b.tg.Next().Buttons[0]
		b.check("the buttons", keys[0].Copy.Text == "x" && keys[1].Style == "danger", keys)
		b.tg.Fail("sendMessage", faketg.Status(400, "Bad Request: BUTTON_TYPE_INVALID").Times(1))
		must.Get(b.Send(b, m))
		keys = b.tg.Next().Buttons[0]
		b.check("the bare buttons", len(keys) == 1 && keys[0].Style == "" && strings.HasSuffix(keys[0].Data, " 0 1"), keys)
	})
}

func TestAPressThatNobodyAnswersStopsSpinning(t *testing.T) {
	play(t, func(b *bench) {
		b.Pressed(&chat.Press{ID: 1, Query: "1"})
		b.rest()
		err := b.Toast(1, "late", func() {})
		b.check("the answers", err != nil && len(b.tg.Calls("answerCallbackQuery")) == 1, err)
	})
}

func TestATopicIsMadeOnceAndMarkedByIconOrName(t *testing.T) {
	play(t, func(b *bench) {
		b.check("which have topics", must.Get(b.HasTopics(b.ctx, group.Chat)) && !must.Get(b.HasTopics(b.ctx, private.Chat)), nil)
		at := group
		for range 2 {
			at.Thread = must.Get(b.CreateTopic(b.ctx, b, at.Chat, Topic{"shop:\n fix", "⚡"}))
		}
		made := b.tg.WaitTopic(at.Chat, faketg.Topic{Name: "shop: fix", Icon: "⚡️"})
		b.check("the topic", int64(made) == at.Thread && len(b.tg.Calls("createForumTopic")) == 1, made)
		must.Do(b.EditTopic(b, at, Topic{"shop", "🐢"}))
		b.tg.WaitTopic(at.Chat, faketg.Topic{Name: "🐢 shop"})
	})
}

func TestOnlyAPictureThatStaysLegibleBecomesAPhoto(t *testing.T) {
	picture := func(width, height int) []byte {
		var out bytes.Buffer
		must.Do(png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height))))
		return out.Bytes()
	}
	play(t, func(b *bench) {
		for _, content := range [][]byte{picture(40, 30), picture(40, 3000), []byte("RIFF")} {
			must.Get(b.SendFile(b, Message{Place: private}, File{Name: "a.png", As: "auto", Content: bytes.NewReader(content)}))
		}
		b.rest()
		documents := b.tg.Calls("sendDocument") // this bench cannot upload, so the photo is refused and goes as one too
		b.check("the calls", len(b.tg.Calls("sendPhoto")) == 1 && documents[0].Params["disable_content_type_detection"] == "true", documents)
	})
}

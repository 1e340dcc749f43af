package faketg

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
	"github.com/tidwall/gjson"
)

// send posts the bot's text, or its file of this kind.
func (b *Bot) send(c Call, kind string) (any, error) {
	if _, err := b.destination(c); err != nil {
		return nil, err
	}
	m := &message{Message: Message{
		Chat: c.Int("chat_id"), Topic: int(c.Int("message_thread_id")), From: b.ID, ByBot: true,
		Silent: c.flag("disable_notification"), Preview: c.Method == "sendMessage" && c.preview(), Sent: b.now(),
	}}
	var err error
	if c.Method == "sendRichMessage" {
		m.Rich = c.Params["rich_message"]
		m.Text, err = ReadRich(m.Rich)
	} else {
		m.Text, m.Entities, err = c.text(kind != "")
	}
	if err != nil {
		return nil, err
	}
	if m.Buttons, err = c.keyboard(); err != nil {
		return nil, err
	}
	if m.ReplyTo, err = b.replyTarget(c); err != nil {
		return nil, err
	}
	if kind != "" {
		if m.File, err = b.upload(c, kind); err != nil {
			return nil, err
		}
	}
	b.post(m)
	return b.messageJSON(m, true), nil
}

func (b *Bot) edit(c Call) (any, error) {
	m, err := b.target(c, "edit")
	if err != nil {
		return nil, err
	}
	if m.From != b.ID {
		return nil, badRequest("message can't be edited")
	}
	buttons, err := c.keyboard()
	if err != nil {
		return nil, err
	}
	text, entities, preview := m.Text, m.Entities, m.Preview
	if c.Method == "editMessageText" {
		if m.File != nil {
			return nil, badRequest("there is no text in the message to edit")
		}
		if text, entities, err = c.text(false); err != nil {
			return nil, err
		}
		preview, m.Rich = c.preview(), ""
	}
	if text == m.Text && reflect.DeepEqual(entities, m.Entities) && slices.EqualFunc(buttons, m.Buttons, slices.Equal) {
		return nil, badRequest("message is not modified: specified new message content and reply markup are exactly " +
			"the same as a current content and reply markup of the message")
	}
	m.Buttons, m.Preview = buttons, preview
	b.rewrite(m, text, entities)
	return b.messageJSON(m, true), nil
}

func (c Call) preview() bool {
	return !c.flag("disable_web_page_preview") && !gjson.Get(c.Params["link_preview_options"], "is_disabled").Bool()
}

func (c Call) text(caption bool) (string, []models.MessageEntity, error) {
	textKey, entitiesKey, limit := "text", "entities", maxText
	if caption {
		textKey, entitiesKey, limit = "caption", "caption_entities", maxCaption
	}
	if c.Params["parse_mode"] != "" {
		return "", nil, badRequest("unsupported parse_mode: this server takes entities only")
	}
	var entities []models.MessageEntity
	if err := c.decode(entitiesKey, &entities); err != nil {
		return "", nil, err
	}
	return accept(c.Params[textKey], entities, limit)
}

func (c Call) keyboard() ([][]Button, error) {
	if c.Params["reply_markup"] == "" {
		return nil, nil
	}
	markup := gjson.Parse(c.Params["reply_markup"])
	keyboard := markup.Get("inline_keyboard")
	var rows [][]Button
	switch {
	case !markup.IsObject():
		return nil, badRequest("object expected as reply markup")
	case !keyboard.Exists():
		return nil, nil
	case !keyboard.IsArray(), json.Unmarshal([]byte(keyboard.Raw), &rows) != nil:
		return nil, badRequest(`field "inline_keyboard" must be of type Array`)
	}
	buttons := slices.Concat(rows...)
	if len(buttons) > 100 {
		return nil, badRequest("reply markup is too long")
	}
	var err error
	for _, button := range buttons {
		err = errors.Join(err, button.check())
	}
	return slices.DeleteFunc(rows, func(row []Button) bool { return len(row) == 0 }), err
}

func (b Button) check() error {
	switch {
	case strings.TrimSpace(b.Text) == "":
		return badRequest("can't parse inline keyboard button: Text must be non-empty")
	case utf8.RuneCountInString(b.Copy.Text) > 256:
		return badRequest("BUTTON_COPY_TEXT_INVALID")
	case b.Data == "" && b.URL == "" && b.Copy.Text == "":
		return badRequest("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard")
	case len(b.Data) > 64:
		return badRequest("BUTTON_DATA_INVALID")
	case b.URL != "" && !webAddress(b.URL):
		return badRequest("inline keyboard button URL '" + b.URL + "' is invalid: Wrong HTTP URL")
	case !slices.Contains([]string{"", "danger", "success", "primary"}, b.Style):
		return badRequest("can't parse inline keyboard button: invalid button style specified")
	}
	return nil
}

// replyTarget returns the id of the message that a call replies to, or 0.
func (b *Bot) replyTarget(c Call) (int, error) {
	reply := models.ReplyParameters{
		MessageID: int(c.Int("reply_to_message_id")), AllowSendingWithoutReply: c.flag("allow_sending_without_reply"),
	}
	if err := c.decode("reply_parameters", &reply); err != nil || reply.MessageID == 0 {
		return 0, err
	}
	target := b.live(c.Int("chat_id"), reply.MessageID)
	switch {
	case target == nil && reply.AllowSendingWithoutReply:
		return 0, nil
	case target == nil:
		return 0, badRequest("message to be replied not found")
	case !strings.Contains(target.Text, reply.Quote):
		return 0, badRequest("QUOTE_TEXT_INVALID")
	}
	return target.ID, nil
}

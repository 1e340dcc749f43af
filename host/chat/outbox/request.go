package outbox

import (
	"errors"
	"fmt"
	"os"

	"github.com/go-telegram/bot/models"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
	"bridge/host/store"
)

// request turns a row into a Bot API call.
func (o *Outbox) request(r *row) (method string, params telegram.Params, err error) {
	params = telegram.Params{}
	last := r
	if len(r.covered) > 0 {
		last = r.covered[len(r.covered)-1] // it has the buttons
	}
	if markup := last.markup(); markup != nil {
		params["reply_markup"] = markup
	}
	if r.speaks() {
		o.address(r, params)
	} else if params["message_id"], err = o.target(r); err != nil {
		return "", nil, err
	}
	params["chat_id"] = r.Chat
	switch {
	case r.Rich != nil:
		params["rich_message"] = r.Rich
		return "sendRichMessage", params, nil
	case r.kind == kindText:
		return "sendMessage", r.withText(params), nil
	case r.kind == kindFile:
		return o.upload(r, params)
	case r.kind == kindEdit && r.Text != "":
		return "editMessageText", r.withText(params), nil
	case r.kind == kindEdit:
		return "editMessageReplyMarkup", params, nil
	case r.kind == kindTopic:
		return "editForumTopic", o.withLook(o.ctx, r, telegram.Params{"chat_id": r.Chat, "message_thread_id": r.MessageID}), nil
	case r.kind == kindReact:
		params["reaction"] = []telegram.Params{{"type": "emoji", "emoji": r.Text}}
		return "setMessageReaction", params, nil
	}
	return "deleteMessage", params, nil
}

// address says where a new message goes.
func (o *Outbox) address(r *row, params telegram.Params) {
	if r.Thread != 0 {
		params["message_thread_id"] = r.Thread
	}
	if r.Silent {
		params["disable_notification"] = true
	}
	if r.ReplyTo != 0 && r.bot == o.Bot {
		params["reply_parameters"] = telegram.Params{"message_id": r.ReplyTo, "allow_sending_without_reply": true}
	}
}

// target is Telegram's id for the message that a row changes.
func (o *Outbox) target(r *row) (int64, error) {
	messageID, bot := r.MessageID, r.bot
	if messageID == 0 {
		const query = "SELECT message_id, bot, chat FROM outbox WHERE id = ?"
		if _, err := o.DB.Get(query, store.Args{r.handle}, &messageID, &bot, &r.Chat); err != nil {
			return 0, err
		}
	}
	if messageID == 0 || bot != o.Bot {
		return 0, errors.New("this bot has no such message")
	}
	return messageID, nil
}

func (o *Outbox) upload(r *row, params telegram.Params) (string, telegram.Params, error) {
	if _, err := os.Stat(o.spooled(r)); err != nil {
		return "", nil, err
	}
	params[r.FileAs] = telegram.Upload{Name: r.FileName, Path: o.spooled(r)}
	if r.Text != "" {
		params["caption"] = r.Text
	}
	if len(r.Entities) > 0 {
		params["caption_entities"] = r.Entities
	}
	if r.FileAs == "document" {
		params["disable_content_type_detection"] = true // or a WebP would become a sticker, and a GIF a video
	}
	methods := map[string]string{"document": "sendDocument", "photo": "sendPhoto", "voice": "sendVoice"}
	return methods[r.FileAs], params, nil
}

func (r *row) withText(params telegram.Params) telegram.Params {
	params["text"] = r.Text
	// A preview would make Telegram fetch whatever address an agent wrote.
	params["link_preview_options"] = telegram.Params{"is_disabled": true}
	if len(r.Entities) > 0 {
		params["entities"] = r.Entities
	}
	return params
}

func isDecorated(b chat.Button) bool { return b.Style != "" || b.Copy != "" }

func (r *row) markup() any {
	var keyboard [][]models.InlineKeyboardButton
	for i, line := range r.Buttons {
		var keys []models.InlineKeyboardButton
		for j, button := range line {
			// Telegram learns only where the button is. Resolve finds what it does.
			key := models.InlineKeyboardButton{Text: button.Text, CallbackData: fmt.Sprint(r.id, i, j)}
			if !r.Bare {
				key.Style = button.Style
			}
			if button.Copy != "" {
				key.CallbackData, key.CopyText = "", &models.CopyTextButton{Text: button.Copy}
			}
			if !r.Bare || button.Copy == "" {
				keys = append(keys, key)
			}
		}
		if len(keys) > 0 {
			keyboard = append(keyboard, keys)
		}
	}
	switch {
	case len(keyboard) > 0:
		return models.InlineKeyboardMarkup{InlineKeyboard: keyboard}
	case r.ReplyBox:
		return models.ForceReply{ForceReply: true}
	}
	return nil
}

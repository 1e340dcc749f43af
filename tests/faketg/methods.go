package faketg

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

func (b *Bot) dispatch(ctx context.Context, c Call) (any, error) {
	for _, value := range c.Params {
		if !utf8.ValidString(value) {
			return nil, badRequest("strings must be encoded in UTF-8")
		}
	}
	switch c.Method {
	case "getMe":
		me := b.userJSON(b.ID)
		me["has_topics_enabled"] = b.threaded
		return me, nil
	case "getChat":
		_, err := b.destination(c)
		return b.chatJSON(c.Int("chat_id")), err
	case "createForumTopic", "editForumTopic":
		return b.setTopic(c)
	case "getForumTopicIconStickers":
		return topicIconsJSON(), nil
	case "getUpdates":
		return b.getUpdates(ctx, c)
	case "getWebhookInfo":
		return object{"url": b.queue.webhook, "has_custom_certificate": false, "pending_update_count": len(b.queue.waiting)}, nil
	case "deleteWebhook":
		if b.queue.webhook = ""; c.flag("drop_pending_updates") {
			b.queue.waiting = nil
		}
		return true, nil
	case "sendMessage", "sendRichMessage":
		return b.send(c, "")
	case "sendDocument", "sendPhoto", "sendVoice":
		return b.send(c, strings.ToLower(strings.TrimPrefix(c.Method, "send")))
	case "editMessageText", "editMessageReplyMarkup":
		return b.edit(c)
	case "deleteMessage":
		return true, b.deleteMessage(c)
	case "sendChatAction":
		return true, b.sendChatAction(c)
	case "setMessageReaction":
		return true, b.setMessageReaction(c)
	case "answerCallbackQuery":
		return true, b.answerCallbackQuery(c)
	case "setMyCommands":
		return true, b.setMyCommands(c)
	case "getFile":
		return b.getFile(c)
	case Download:
		return b.download(c)
	}
	return nil, &refusal{status: http.StatusNotFound, description: "Not Found: method not found"}
}

// destination checks the chat and the topic that a call names.
func (b *Bot) destination(c Call) (*chat, error) {
	chat, topic := b.chats[c.Int("chat_id")], int(c.Int("message_thread_id"))
	switch {
	case c.Params["chat_id"] == "":
		return nil, badRequest("chat_id is empty")
	case chat == nil:
		return nil, badRequest("chat not found")
	case topic == 1, topic != 0 && !chat.topics[topic]:
		return nil, badRequest("message thread not found")
	}
	return chat, nil
}

// target returns the message that a call wants to edit, delete or react to.
func (b *Bot) target(c Call, verb string) (*message, error) {
	if _, err := b.destination(c); err != nil {
		return nil, err
	}
	if m := b.live(c.Int("chat_id"), int(c.Int("message_id"))); m != nil {
		return m, nil
	}
	return nil, badRequest("message to " + verb + " not found")
}

func (b *Bot) deleteMessage(c Call) error {
	m, err := b.target(c, "delete")
	switch {
	case err != nil:
		return err
	case b.now().Sub(m.Sent) > 48*time.Hour:
		return badRequest("message can't be deleted for everyone")
	case m.From != b.ID && m.Chat < 0:
		return badRequest("message can't be deleted")
	}
	m.Deleted = true
	b.touch(m)
	return nil
}

const chatActions = `typing upload_photo record_video upload_video record_voice upload_voice upload_document choose_sticker
	find_location record_video_note upload_video_note`

func (b *Bot) sendChatAction(c Call) error {
	chat, err := b.destination(c)
	if err != nil {
		return err
	}
	if !slices.Contains(strings.Fields(chatActions), c.Params["action"]) {
		return badRequest("wrong parameter action in request")
	}
	chat.typing = b.now().Add(5 * time.Second)
	return nil
}

const reactions = "❤ 👍 👎 🔥 🥰 👏 😁 🤔 🤯 😱 🤬 😢 🎉 🤩 🤮 💩 🙏 👌 🕊 🤡 🥱 🥴 😍 🐳 ❤\u200d🔥 🌚 🌭 💯 🤣 ⚡ 🍌 🏆 💔 🤨 😐 🍓 🍾 💋 🖕 😈 " +
	"😴 😭 🤓 👻 👨\u200d💻 👀 🎃 🙈 😇 😨 🤝 ✍ 🤗 🫡 🎅 🎄 ☃ 💅 🤪 🗿 🆒 💘 🙉 🦄 😘 💊 🙊 😎 👾 🤷\u200d♂ 🤷 🤷\u200d♀ 😡"

func (b *Bot) setMessageReaction(c Call) error {
	m, err := b.target(c, "react")
	if err != nil {
		return err
	}
	var list []struct{ Type, Emoji string }
	if err := c.decode("reaction", &list); err != nil {
		return err
	}
	switch {
	case len(list) == 0:
		m.Reaction = ""
	case len(list) > 1:
		return badRequest("REACTIONS_TOO_MANY")
	case list[0].Type != "emoji" || !slices.Contains(strings.Fields(reactions), list[0].Emoji):
		return badRequest("REACTION_INVALID")
	default:
		m.Reaction = list[0].Emoji
	}
	b.touch(m)
	return nil
}

// answerTime is far longer than Telegram's few seconds, so that only Advance makes an answer late.
const answerTime = 2 * time.Minute

func (b *Bot) answerCallbackQuery(c Call) error {
	p := b.presses[c.Params["callback_query_id"]]
	if p == nil || p.answered || b.now().Sub(p.at) > answerTime {
		return badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	if utf8.RuneCountInString(c.Params["text"]) > 200 {
		return badRequest("MESSAGE_TOO_LONG")
	}
	p.answered, p.answer = true, c.Params["text"]
	return nil
}

// Command is an entry of the "/" menu.
type Command struct{ Command, Description string }

func (b *Bot) setMyCommands(c Call) error {
	var commands []Command
	if err := c.decode("commands", &commands); err != nil {
		return err
	}
	if len(commands) > 100 {
		return badRequest("BOT_COMMANDS_TOO_MUCH")
	}
	for _, entry := range commands {
		if name := entry.Command; name == "" || len(name) > 32 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return badRequest("BOT_COMMAND_INVALID")
		}
		if strings.TrimSpace(entry.Description) == "" || utf8.RuneCountInString(entry.Description) > 256 {
			return badRequest("BOT_COMMAND_DESCRIPTION_INVALID")
		}
	}
	chat := gjson.Get(c.Params["scope"], "chat_id").Int()
	if chat != 0 && b.chats[chat] == nil {
		return badRequest("chat not found")
	}
	b.commands[chat] = commands
	return nil
}

package console

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"bridge/host/chat/render"
	"bridge/host/sys/backoff"
)

type button struct {
	message int64
	data    string
}

// screen prints the bot's side of the chat. Buttons are numbered through the whole session, so a number never changes meaning.
type screen struct {
	out      io.Writer
	terminal bool

	mu      sync.Mutex
	shown   map[int64]string
	last    int64
	buttons []button
}

func (s *screen) show(method string, id int64, params gjson.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, target := params.Get("text").String(), params.Get("message_id").Int()
	switch method {
	case "sendMessage":
		s.shown[id], s.last, target = text, id, id
		s.print(text, params.Get("disable_notification").Bool())
	case "editMessageText":
		// A terminal cannot edit, so only what is new is printed.
		s.print(strings.TrimSpace(strings.TrimPrefix(text, s.shown[target])), true)
		s.shown[target] = text
	case "sendDocument", "sendPhoto", "sendVoice":
		target = id
		file := params.Get(strings.ToLower(strings.TrimPrefix(method, "send")))
		s.print(strings.TrimSpace("📎 "+file.Get("Name").String()+" "+params.Get("caption").String()), false)
		// A long answer or request comes only as a file, and must be readable here too.
		if data, err := os.ReadFile(file.Get("Path").String()); err == nil && utf8.Valid(data) {
			s.print(string(data), true)
		}
	case "answerCallbackQuery":
		s.print(text, true)
	case "setMessageReaction":
		s.print(params.Get("reaction.0.emoji").String(), false)
	}
	var labels []string
	for _, key := range params.Get("reply_markup.inline_keyboard|@flatten|#(callback_data)#").Array() {
		s.buttons = append(s.buttons, button{target, key.Get("callback_data").String()})
		labels = append(labels, fmt.Sprintf("[#%d %s]", len(s.buttons), key.Get("text")))
	}
	s.print(strings.Join(labels, " "), false)
}

func (s *screen) print(text string, quiet bool) {
	if text == "" {
		return
	}
	text = render.Visible(text) // an agent's text must not drive the terminal
	if s.terminal && quiet {
		text = "\x1b[2m" + text + "\x1b[0m"
	} else if s.terminal {
		text = "\x1b[36m" + text + "\x1b[0m"
	}
	_, _ = fmt.Fprintln(s.out, text)
}

func (s *screen) latest() (int64, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last, s.shown[s.last]
}

// button returns the button with a number. Piped input runs ahead of the bot, so there it waits a while for the button.
func (s *screen) button(ctx context.Context, number int) button {
	for deadline := time.Now().Add(30 * time.Second); ; {
		s.mu.Lock()
		buttons := s.buttons
		s.mu.Unlock()
		if 0 < number && number <= len(buttons) {
			return buttons[number-1]
		}
		if s.terminal || time.Now().After(deadline) || !backoff.Sleep(ctx, 20*time.Millisecond) {
			return button{}
		}
	}
}

// links marks addresses as Telegram does.
func links(line string) (entities []object) {
	offset := 0
	for word := range strings.SplitSeq(line, " ") {
		length := len(utf16.Encode([]rune(word)))
		if strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://") {
			entities = append(entities, object{"type": "url", "offset": offset, "length": length})
		}
		offset += length + 1
	}
	return entities
}

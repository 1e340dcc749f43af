package faketg

import (
	"slices"
	"strings"
	"time"
)

// Latency is about what a call to the real server takes.
const Latency = 150 * time.Millisecond

// Throttle makes the server as slow and as strict as Telegram is said to be. Every call but a poll takes Latency, and a chat
// takes one message a second and a group 20 a minute, edits included. Any more get a 429.
func (s *Server) Throttle() {
	defer s.lock()()
	s.throttled = true
}

// admit counts a call against its chat's limits, or refuses it.
func (b *Bot) admit(c *Call) error {
	chat := b.chats[c.Int("chat_id")]
	counts := strings.HasPrefix(c.Method, "editMessage") || strings.HasPrefix(c.Method, "send") && c.Method != "sendChatAction"
	if !b.s.throttled || chat == nil || !counts {
		return nil
	}
	chat.recent = slices.DeleteFunc(chat.recent, func(at time.Time) bool { return c.At.Sub(at) >= time.Minute })
	var wait time.Duration
	if n := len(chat.recent); n >= 20 && c.Int("chat_id") < 0 {
		wait = chat.recent[0].Add(time.Minute).Sub(c.At)
	} else if n > 0 {
		wait = chat.recent[n-1].Add(time.Second).Sub(c.At)
	}
	if wait > 0 {
		return RetryAfter(int((wait + time.Second - 1) / time.Second)).refusal
	}
	chat.recent = append(chat.recent, c.At)
	return nil
}

// travel takes the time of one way between the bot and a throttled server.
func (s *Server) travel(c *Call) {
	unlock := s.lock()
	slow := s.throttled && c.Method != "getUpdates"
	if unlock(); slow {
		time.Sleep(Latency / 2)
	}
}

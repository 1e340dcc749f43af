package faketg

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// until returns once done, which runs under the lock after every change, says so.
func (b *Bot) until(what string, done func() bool) {
	b.s.t.Helper()
	b.untilTime(time.Now().Add(b.s.Patience), what, done)
}

func (b *Bot) untilTime(deadline time.Time, what string, done func() bool) {
	b.s.t.Helper()
	defer b.lock()()
	for !done() {
		if !time.Now().Before(deadline) {
			b.s.t.Fatalf("faketg: waited %s for %s\n%s", b.s.Patience, what, b.transcript())
		}
		changed := b.changed.wait()
		b.s.mu.Unlock()
		select {
		case <-changed:
		case <-time.After(time.Until(deadline)):
		}
		b.s.mu.Lock()
	}
}

// scan offers match each item that next yields, outside the lock, until it takes one.
func scan[T any](b *Bot, what string, next func() (T, bool), match func(T) bool) T {
	b.s.t.Helper()
	deadline := time.Now().Add(b.s.Patience)
	for {
		var item T
		b.untilTime(deadline, what, func() (ok bool) {
			item, ok = next()
			return ok
		})
		if match(item) {
			return item
		}
	}
}

// changes yields, as they now are, the messages that have changed since a position in the history and pass keep.
func (b *Bot) changes(position *int, keep func(*message) bool) func() (Message, bool) {
	return func() (Message, bool) {
		for *position < len(b.history) {
			m := b.history[*position]
			if *position++; keep(m) {
				return m.Message, true
			}
		}
		return Message{}, false
	}
}

func says(m *message, text string) bool {
	return m.ByBot && !m.Deleted && strings.Contains(m.Text, text)
}

// found is how far the waits for one text have got.
type found struct {
	position int
	returned map[*message]bool
}

// WaitMessage waits for a message from the bot that contains text, whether sent or edited so, and not deleted.
// Waiting for the same text again waits for another message. The first wait for a text reads the whole history, so
// a long loop should use WaitAfter or Next.
func (b *Bot) WaitMessage(text string) (m Message) {
	b.s.t.Helper()
	b.until(fmt.Sprintf("a further message containing %q", text), func() (ok bool) {
		if b.textsFound[text] == nil {
			b.textsFound[text] = &found{returned: map[*message]bool{}}
		}
		f := b.textsFound[text]
		m, ok = b.changes(&f.position, func(m *message) bool { return says(m, text) && !f.returned[m] })()
		if ok {
			f.returned[b.history[f.position-1]] = true
		}
		return ok
	})
	return m
}

// WaitAfter waits for a message from the bot that contains text, and was sent or changed after earlier was returned.
func (b *Bot) WaitAfter(earlier Message, text string) Message {
	b.s.t.Helper()
	return scan(b, fmt.Sprintf("a message after #%d containing %q", earlier.ID, text),
		b.changes(&earlier.position, func(m *message) bool { return says(m, text) }), func(Message) bool { return true })
}

// WaitButton is WaitFor for a message that holds text and has a button with the label.
func (b *Bot) WaitButton(text, label string) Message {
	b.s.t.Helper()
	return b.WaitFor(func(m Message) bool { return strings.Contains(m.Text, text) && slices.Contains(m.Labels(), label) })
}

// WaitFor waits for a message from the bot, past or future and deleted or not, that matches.
func (b *Bot) WaitFor(match func(Message) bool) Message {
	b.s.t.Helper()
	return scan(b, "a matching message", b.changes(new(0), func(m *message) bool { return m.ByBot }), match)
}

// WaitChange waits until a message, the bot's or a user's, matches: for its edit, its deletion or a reaction to it.
func (b *Bot) WaitChange(m Message, match func(Message) bool) Message {
	b.s.t.Helper()
	same := func(other *message) bool { return other.ID == m.ID && other.Chat == m.Chat }
	return scan(b, fmt.Sprintf("a change to #%d", m.ID), b.changes(new(max(m.position-1, 0)), same), match)
}

// Next waits for the bot's first message, and on each later call for the one after.
func (b *Bot) Next() (m Message) {
	b.s.t.Helper()
	b.until("the next message", func() bool {
		if b.next == len(b.sent) {
			return false
		}
		m = b.sent[b.next].Message
		b.next++
		return true
	})
	return m
}

// WaitCall waits for a call of a method that passes every match, and is later than the last one that it returned for
// that method. It returns a call on arrival, even one that is parked or held.
func (b *Bot) WaitCall(method string, matches ...func(Call) bool) Call {
	b.s.t.Helper()
	next := func() (Call, bool) {
		for b.callsSeen[method] < len(b.calls) {
			c := b.calls[b.callsSeen[method]]
			if b.callsSeen[method]++; is(c.Method, method) {
				return *c, true
			}
		}
		return Call{}, false
	}
	return scan(b, "a further call of "+method, next, func(c Call) bool {
		return !slices.ContainsFunc(matches, func(match func(Call) bool) bool { return !match(c) })
	})
}

// WaitAnswer waits for the bot to answer a press, and returns the answer's text.
func (b *Bot) WaitAnswer(p Press) (text string) {
	b.s.t.Helper()
	b.until("the answer to a press", func() bool {
		text = b.presses[p.ID].answer
		return b.presses[p.ID].answered
	})
	return text
}

// WaitTold waits until a press is answered with words that contain text: in a toast, or if that came too late in a message.
func (b *Bot) WaitTold(p Press, text string) {
	b.s.t.Helper()
	if !strings.Contains(b.WaitAnswer(p), text) {
		b.WaitMessage(text)
	}
}

// WaitPolling waits until the bot has acknowledged every update and is waiting for more.
func (b *Bot) WaitPolling() {
	b.s.t.Helper()
	b.until("a parked poll with every update acknowledged", func() bool {
		return b.queue.parked != nil && len(b.queue.waiting)+len(b.queue.repeats) == 0
	})
}

package inbox

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"bridge/host/chat"
)

const (
	// Quiet is the usual Config.Quiet.
	Quiet = time.Second
	// A client cuts a long paste at a line or word some way short of 4096 characters.
	nearLimit = 3000
	maxGroup  = 100
)

// group adds what belongs with first: the rest of an album or a long paste, and forwards. Typed text never waits.
func (in *Inbox) group(q *queue, first *item) []*item {
	group := []*item{first}
	in.mu.Lock()
	last := q.last
	in.mu.Unlock()
	// A full group takes no more, or each further forward would have it all handled again.
	if first.message.Forward != nil && in.Quiet > 0 && last != nil && len(last.items) < maxGroup && joins(last.items, first) && last.withdraw(Begun) {
		group = append(slices.Clone(last.items), first)
	}
	for in.Quiet > 0 && len(group) < maxGroup {
		tail := group[len(group)-1]
		deadline := tail.received
		if m := tail.message; m.Album != "" || m.Forward != nil || isCut(m) {
			deadline = deadline.Add(in.Quiet)
		}
		i := in.nextMessage(q, deadline)
		if i < 0 {
			break
		}
		in.mu.Lock()
		belongs := joins(group, q.items[i])
		if belongs {
			group = append(group, q.take(i))
		}
		in.mu.Unlock()
		if !belongs {
			break
		}
	}
	return group
}

// lead is a typed message that has been handled, and wants the forwards that come right after it.
type lead struct {
	message *chat.Message
	data    json.RawMessage
}

// Claim gives data to each forward that follows the job's message within a second, as its Lead. It covers a handler
// that is done sooner than the forward arrives, so that the two are not grouped.
func (j *Job) Claim(data json.RawMessage) {
	j.in.mu.Lock()
	defer j.in.mu.Unlock()
	if m := j.Message; m != nil && m.Kind == "text" && m.Forward == nil && !m.Again {
		j.queue.lead = lead{m, data}
	}
}

func (l lead) claims(m *chat.Message) json.RawMessage {
	if l.message == nil || m.Forward == nil || m.Place != l.message.Place || m.From.ID != l.message.From.ID ||
		m.Time.Before(l.message.Time) || m.Time.Sub(l.message.Time) > Quiet {
		return nil
	}
	return l.data
}

func isCut(m *chat.Message) bool {
	return m.Kind == "text" && len(m.Typed) >= nearLimit && utf8.RuneCountInString(m.Typed) >= nearLimit
}

func joins(group []*item, next *item) bool {
	head, tail := group[0], group[len(group)-1]
	a, b := tail.message, next.message
	if a == nil || b == nil || b.Edited || head.urgent || next.urgent || (head.round > 0) != (next.round > 0) ||
		a.Place != b.Place || a.From.ID != b.From.ID {
		return false
	}
	// Whatever piled up while we were down arrives at once, so Telegram's dates must be close too.
	soon := next.received.Sub(tail.received) <= Quiet && b.Time.Sub(a.Time).Abs() <= 2*time.Second
	switch {
	case a.Album != "" && a.Album == b.Album:
		return true
	case b.Forward != nil:
		return soon && head.message.Command == "" && (head.message.Forward != nil || head.message.Kind == "text")
	}
	return soon && isCut(a) && b.Kind == "text" && b.Command == ""
}

// merge makes one message of a group.
func merge(group []*item) *chat.Message {
	head := group[0]
	m := *head.message
	m.Again, m.Route = head.round > 0, head.forced
	if len(group) == 1 {
		return &m
	}
	var texts, typed []string
	var shown []chat.Content
	m.URLs, m.Attachments = []chat.URL{}, []chat.Attachment{}
	for _, it := range group {
		part := it.message
		m.Parts = append(m.Parts, part.Content)
		m.URLs, m.Attachments = append(m.URLs, part.URLs...), append(m.Attachments, part.Attachments...)
		if part.Typed != "" {
			typed = append(typed, part.Typed)
		}
		// Forwarded words never mix into the text of a message that counts as the sender's own.
		if part.Text != "" && (part.Forward == nil) == (m.Forward == nil) {
			texts, shown = append(texts, part.Text), append(shown, part.Content)
		}
	}
	m.Text, m.Typed = strings.Join(texts, "\n"), strings.Join(typed, "\n")
	m.Formatting = chat.JoinFormatting(shown)
	if m.Command != "" {
		m.Args += m.Typed[len(head.message.Typed):]
	}
	return &m
}

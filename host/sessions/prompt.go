package sessions

import (
	"context"
	"time"

	"bridge/host/agent"
	"bridge/host/chat/inbox"
	"bridge/host/sys/backoff"
)

// PromptEvent is posted for each permission prompt of a terminal session.
const PromptEvent = "terminal_prompt"

// Prompted is the data of PromptEvent. It stays stored, so it leaves out what is asked.
type Prompted struct {
	ID  string `json:"id" doc:"What agent.decide takes."`
	Dir string `json:"dir" doc:"The session's working folder."`
}

// Prompt is a permission prompt of a terminal session. Repeating one takes up the same question.
type Prompt struct {
	Prompted
	Request agent.Request `json:"request"`
}

// Prompt offers a prompt to the scripts. It returns nil as soon as it is clear that nobody will decide it.
func (h *Hub) Prompt(ctx context.Context, p Prompt) (decision *agent.Decision, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p.ID = "prompt " + p.ID
	go func() {
		// A prompt that does not reach the phone goes back to the terminal.
		for backoff.Sleep(ctx, 200*time.Millisecond) {
			if event := h.Questions.Get(p.ID).Event; event != 0 {
				sending, stop := context.WithTimeout(ctx, sendPatience)
				if h.Outbox.Delivered(sending, event) != nil {
					cancel()
				}
				stop()
			}
		}
	}()
	err := h.Questions.Ask(ctx, p.ID, inbox.Event{Name: PromptEvent, From: inbox.Owner, Data: p.Prompted}, p.Request, &decision)
	if err != nil || decision == nil || decision.Unanswered {
		return nil, h.Inbox.Context().Err()
	}
	return decision, nil
}

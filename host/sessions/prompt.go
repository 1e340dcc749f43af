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
	Dir string `json:"dir" at:"folder" doc:"The session's working folder."`
}

// Prompt is a permission prompt of a terminal session. Repeating one takes up the same question.
type Prompt struct {
	Prompted
	Request  agent.Request `json:"request"`
	Terminal string        `json:"terminal,omitempty"` // its session's id
	Beside   bool          `json:"beside,omitempty"`   // it shows in the terminal meanwhile, so waiting here holds nothing up
}

// Prompt offers a prompt to the scripts. If they pass and it still waits when the owner has left, it is offered once
// more. It returns nil as soon as it is clear that nobody will decide it.
func (h *Hub) Prompt(ctx context.Context, p Prompt) (*agent.Decision, error) {
	p.ID = "prompt " + p.ID
	decision := h.offer(ctx, p)
	if decision == nil && p.Beside && h.leftWaiting(ctx, p.Terminal) {
		decision = h.offer(ctx, p)
	}
	if decision == nil || decision.Unanswered {
		return nil, h.Inbox.Context().Err()
	}
	return decision, nil
}

// leftWaiting waits for as long as a terminal shows its prompt to someone, and reports whether it is they who went.
func (h *Hub) leftWaiting(ctx context.Context, id string) bool {
	const toShow = 5 * time.Second
	for began := time.Now(); backoff.Sleep(ctx, terminalCheck); {
		if shows := h.terminal(id).State == agent.Waiting; shows && h.Away(ctx) {
			return true
		} else if !shows && time.Since(began) > toShow {
			break
		}
	}
	return false
}

// untilBack returns when the owner has come back to a terminal that holds a prompt back for as long as the phone has it.
func (h *Hub) untilBack(ctx context.Context, id string) {
	for left := false; backoff.Sleep(ctx, terminalCheck); {
		if state := h.terminal(id).State; state == "" || state == agent.Waiting {
			continue
		} else if away := h.Away(ctx); away {
			left = true
		} else if left {
			return
		}
	}
}

// offer returns the scripts' decision, or nil.
func (h *Hub) offer(ctx context.Context, p Prompt) (decision *agent.Decision) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if p.Terminal != "" && !p.Beside {
		go func() {
			h.untilBack(ctx, p.Terminal)
			cancel()
		}()
	}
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
	if h.Questions.Ask(ctx, p.ID, inbox.Event{Name: PromptEvent, From: inbox.Owner, Data: p.Prompted}, p.Request, &decision) != nil {
		return nil
	}
	return decision
}

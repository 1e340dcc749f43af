package directives

import "context"

// Request is all that an agent may ask of a Book: a list, or one acknowledgement.
type Request struct {
	Unacked bool   `json:"unacked,omitempty"`
	Ack     bool   `json:"ack,omitempty"`
	ID      string `json:"id,omitempty"`
	Text    string `json:"text,omitempty"`
}

// Serve carries out a request. An acknowledgement returns no entries.
func (b Book) Serve(ctx context.Context, r Request) ([]Entry, error) {
	if r.Ack {
		return nil, b.Ack(ctx, r.ID, r.Text)
	}
	return b.List(ctx, r.Unacked)
}

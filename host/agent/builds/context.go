package builds

import (
	"cmp"
	"fmt"
	"slices"

	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
)

// maxExchanges is how much of a conversation a build gets. With the limits on each text, that fits one tool's output.
const maxExchanges = 8

// exchanges returns the conversation that answered an event, as far as that event, as quotes, oldest first.
func (b *Builds) exchanges(event int64) (quotes []chat.Content, err error) {
	if event == 0 {
		return nil, nil
	}
	answers, err := runs.AnswersUpTo(b.DB, event, maxExchanges)
	me, again := inbox.Identity(b.DB)
	for _, a := range slices.Backward(answers) {
		if asked, _ := inbox.Stored(b.DB, a.Event, me, 0); asked != nil { // retention may have taken it
			quotes = append(quotes, chat.Content{Time: asked.Time, Kind: "text", Quote: &chat.Quote{Text: fmt.Sprintf("%.1000s", asked.Text), From: asked.From.Name}})
		}
		quotes = append(quotes, chat.Content{Time: a.Finished, Kind: "text", Quote: &chat.Quote{Text: fmt.Sprintf("%.6000s", a.Text), Mine: true}})
	}
	return quotes, cmp.Or(err, again)
}

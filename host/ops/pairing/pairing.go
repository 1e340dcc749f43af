// Package pairing finds the owner: whoever first sends the bot a one-time code.
package pairing

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/chat"
	"bridge/host/chat/telegram"
)

// Lifetime is how long a code works.
const Lifetime = 10 * time.Minute

// ErrExpired means that nobody sent the code in time.
var ErrExpired = errors.New("the pairing link has expired")

// Offer is a code of 128 random bits for one bot.
type Offer struct {
	Bot     telegram.Identity
	Code    string
	Expires time.Time
	Keep    bool // the bot has an owner already, whose waiting messages must stay for the daemon
}

// NewOffer makes a fresh code.
func NewOffer(bot telegram.Identity) Offer {
	return Offer{Bot: bot, Code: rand.Text(), Expires: time.Now().Round(0).Add(Lifetime)}
}

// Link opens the bot's chat and sends the code.
func (o Offer) Link() string { return "https://t.me/" + o.Bot.Username + "?start=" + o.Code }

// fullBatch is the most updates that Telegram shows before some are acknowledged.
const fullBatch = 100

// Await polls until someone sends the code in a private chat, and returns that user. The batch that holds the code
// stays unacknowledged, so the daemon greets the new owner and misses nothing sent just after.
func (o Offer) Await(ctx context.Context, api telegram.API, log *slog.Logger) (owner chat.User, err error) {
	ctx, cancel := context.WithDeadlineCause(ctx, o.Expires, ErrExpired)
	defer cancel()
	telegram.NewPoller(telegram.PollConfig{
		API: api, Wait: 30 * time.Second, Log: log,
		Commit: func(me telegram.Identity, batch []gjson.Result) error {
			for _, raw := range batch {
				if update, ok := telegram.Decode(raw, me); ok && o.accepts(update.Message) {
					owner = update.From
					cancel()
					return telegram.ErrKeep
				}
			}
			if o.Keep && len(batch) < fullBatch {
				return telegram.ErrKeep
			}
			return nil
		},
	}).Run(ctx)
	if owner.ID == 0 {
		return owner, context.Cause(ctx)
	}
	return owner, nil
}

func (o Offer) accepts(m *chat.Message) bool {
	return m != nil && m.Command == "start" && m.Chat == m.From.ID && !m.Edited &&
		subtle.ConstantTimeCompare([]byte(m.Args), []byte(o.Code)) == 1 &&
		time.Now().Before(o.Expires) // the deadline's timer stops while the computer sleeps
}

package setup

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

// codeLifetime is how long a code works.
const codeLifetime = 10 * time.Minute

// errExpired means that nobody sent the code in time.
var errExpired = errors.New("the pairing link has expired")

// offer finds the owner of a bot: whoever first sends it a one-time code of 128 random bits.
type offer struct {
	Bot     telegram.Identity
	Code    string
	Expires time.Time
	Keep    bool // the bot has an owner already, whose waiting messages must stay for the daemon
}

// newOffer makes a fresh code.
func newOffer(bot telegram.Identity) offer {
	return offer{Bot: bot, Code: rand.Text(), Expires: time.Now().Round(0).Add(codeLifetime)}
}

// Link opens the bot's chat and sends the code.
func (o offer) Link() string { return "https://t.me/" + o.Bot.Username + "?start=" + o.Code }

// Await polls until someone sends the code in a private chat, and returns that user. The batch that holds the code
// stays unacknowledged, so the daemon greets the new owner and misses nothing sent just after.
func (o offer) Await(ctx context.Context, api telegram.API, log *slog.Logger) (owner chat.User, err error) {
	ctx, cancel := context.WithDeadlineCause(ctx, o.Expires, errExpired)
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
			if o.Keep && len(batch) < telegram.MaxBatch {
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

func (o offer) accepts(m *chat.Message) bool {
	return m != nil && m.Command == "start" && m.Chat == m.From.ID && !m.Edited &&
		subtle.ConstantTimeCompare([]byte(m.Args), []byte(o.Code)) == 1 &&
		time.Now().Before(o.Expires) // the deadline's timer stops while the computer sleeps
}

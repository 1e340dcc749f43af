package setup

import (
	"errors"
	"log/slog"
	"testing"
	"time"

	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/tests/faketg"
)

func TestOnlyTheCodeTypedInAPrivateChatInTimePairs(t *testing.T) {
	tg := faketg.New(t)
	client, log := telegram.NewClient(tg.URL, tg.Token, config.Redact), slog.New(slog.DiscardHandler)
	offer := newOffer(telegram.Identity{})
	tg.Send("/start "+offer.Code, faketg.From(faketg.Stranger), faketg.InChat(faketg.Group))
	tg.Send("/start "+offer.Code, faketg.From(faketg.Stranger), faketg.Forwarded())
	tg.Send("/start "+newOffer(offer.Bot).Code, faketg.From(faketg.Stranger))
	tg.Send("/start " + offer.Code)
	if owner, err := offer.Await(t.Context(), client, log); owner.ID != faketg.Owner || tg.Pending() == 0 {
		t.Errorf("paired with %v (%v), leaving %d updates for the daemon", owner, err, tg.Pending())
	}

	offer.Expires = time.Now().Add(-time.Second)
	if owner, err := offer.Await(t.Context(), client, log); !errors.Is(err, errExpired) {
		t.Errorf("an expired code paired with %v (%v)", owner, err)
	}
}

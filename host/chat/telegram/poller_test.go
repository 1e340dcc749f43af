package telegram

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"bridge/host/config"
	"bridge/tests/faketg"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestABatchThatWasNotStoredIsNotAcknowledged(t *testing.T) {
	tg := faketg.New(t)
	client := NewClient(tg.URL, tg.Token, config.Redact)
	defer client.Close()
	tg.Send("precious")
	ctx, cancel := context.WithCancel(t.Context())
	var states, texts []string
	NewPoller(PollConfig{
		API: client, Wait: time.Second, Log: slog.New(slog.DiscardHandler),
		Report: func(h Health) {
			if states = append(states, h.State); h.State == Healthy {
				cancel()
			}
		},
		Commit: func(_ Identity, batch []gjson.Result) error {
			if texts = append(texts, batch[0].Get("message.text").Str); len(texts) == 1 {
				return errors.New("the disk is full")
			}
			return nil
		},
	}).Run(ctx)
	if got := strings.Join(append(states, texts...), " "); got != "not_stored ok precious precious" {
		t.Errorf("the poller saw %s", got)
	}
}

func TestNoErrorHoldsTheToken(t *testing.T) {
	tg := faketg.New(t)
	tg.Fail("getMe", faketg.BadGateway().Times(1))
	tg.Fail("getMe", faketg.Status(400, "Bad Request: /bot"+tg.Token).Times(1))
	tg.Fail("getMe", faketg.CutBefore())
	for _, server := range []string{tg.URL, tg.URL, tg.URL, tg.URL + "\n"} {
		client := NewClient(server, tg.Token, config.Redact)
		if _, err := Identify(t.Context(), client); err == nil || strings.Contains(err.Error(), tg.Token) {
			t.Errorf("the error is %v", err)
		}
		client.Close()
	}
}

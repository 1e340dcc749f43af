package api

import (
	"context"
	"time"

	"bridge/host/chat/outbox"
	"bridge/host/script"
)

const (
	maxTopics = 20 // that one handler may make
	// The handler keeps its chat's turn while it asks Telegram, so that the next message finds the topic made.
	topicTimeout = 5 * time.Second
)

type topicOptions struct {
	Name string `json:"name" doc:"Plain text. It is cut at 120 characters."`
	Mark string `json:"mark,omitempty" doc:"One emoji. It is the topic's icon if Telegram has that one, and otherwise goes before the name."`
	Chat int64  `json:"chat,omitempty" doc:"An allowed chat. By default where the event came from."`
}

func hasTopics(c call, a struct {
	Chat int64 `json:"chat,omitempty" doc:"An allowed chat. By default where the event came from."`
}) (bool, error) {
	at, err := c.place(a.Chat, 0)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(c.Ctx, topicTimeout)
	defer cancel()
	return c.Outbox.HasTopics(ctx, at.Chat)
}

func createTopic(c call, a struct {
	Options topicOptions `json:"options" doc:"How it looks, and where."`
}) (int64, error) {
	at, err := c.place(a.Options.Chat, 0)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(c.Ctx, topicTimeout)
	defer cancel()
	return c.Outbox.CreateTopic(ctx, c.Job, at.Chat, outbox.Topic{Name: a.Options.Name, Mark: a.Options.Mark})
}

func editTopic(c call, a struct {
	Thread  int64        `json:"thread" doc:"The topic's id."`
	Options topicOptions `json:"options" doc:"How it looks from now on, and where it is."`
}) (none, error) {
	if a.Thread == 0 {
		return none{}, script.Misuse("thread must be the id of a topic")
	}
	at, err := c.place(a.Options.Chat, a.Thread)
	if err != nil {
		return none{}, err
	}
	return none{}, c.Outbox.EditTopic(c.Job, at, outbox.Topic{Name: a.Options.Name, Mark: a.Options.Mark})
}

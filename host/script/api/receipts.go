package api

import (
	"bridge/host/chat/receipt"
	"bridge/host/script"
)

type receiptQuery struct {
	ID        int64 `json:"id,omitempty" doc:"The number under which a message or an event is stored."`
	MessageID int64 `json:"message_id,omitempty" doc:"Telegram's id for a message in this chat. For one of the bot's, what caused it."`
}

var receiptModule = module("receipt",
	"What happened to a message.",
	script.DeclareClass[receipt.Story]("Story", "What happened to one message, press or event."),
	script.DeclareClass[receipt.Run]("StoryRun", "One of an agent's turns in a story."),
	script.DeclareClass[receipt.Reply]("StoryReply", "One thing that the bot said in a story."),
	declare("story", script.Effect, "Looks up a message's route, runs and replies.\n\n"+
		"Returns its story, or nil if it is not stored.", story),
)

func story(c call, a struct {
	Query receiptQuery `json:"query,omitempty" doc:"Which message. By default the one before this event, in this chat or topic."`
}) (*receipt.Story, error) {
	switch {
	case a.Query.ID != 0:
		return receipt.Tell(c.DB, a.Query.ID)
	case a.Query.MessageID != 0:
		return receipt.Of(c.DB, c.Job.Chat, a.Query.MessageID)
	default:
		return receipt.Before(c.DB, c.Job.Place, c.Job.ID)
	}
}

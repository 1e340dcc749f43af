package api

import (
	"cmp"
	"encoding/json"
	"reflect"
	"time"

	"github.com/tidwall/gjson"

	"bridge/host/agent/builds"
	"bridge/host/agent/runs"
	"bridge/host/chat"
	"bridge/host/chat/inbox"
	"bridge/host/chat/outbox"
	"bridge/host/chat/telegram"
	"bridge/host/content/capture"
	"bridge/host/daemon/core"
	"bridge/host/schedule"
	"bridge/host/script"
	"bridge/host/sessions"
	"bridge/host/sys/supervise"
)

// Event declares something that scripts can handle with bridge.on. Its class is the handler's argument.
type Event struct {
	Name string
	script.Class
}

func event[T any](name, class, doc string) Event {
	return Event{Name: name, Class: script.DeclareClass[T](class, doc)}
}

// Events lists every event.
func Events() []Event { return events }

// EventData gives stored data its event's declared type again, so that scripts get times as numbers.
func EventData(name string, stored json.RawMessage) (any, error) {
	for _, event := range events {
		if event.Name == name {
			data := reflect.New(event.Type).Interface()
			return data, json.Unmarshal(stored, data)
		}
	}
	return stored, nil
}

func eventsModule() script.Module {
	m := module("events", "What bridge.on can handle. A handler gets the event's data and its place.\n")
	for _, event := range events {
		m.Doc += "\n- `" + event.Name + "` (`bridge." + event.Class.Name + "`): " + event.Doc
		if event.Name != inbox.PressEvent { // the chat module describes its class
			m.Classes = append(m.Classes, event.Class)
		}
	}
	m.Classes = append(m.Classes,
		script.DeclareClass[chat.Place]("Place", "A chat, or a topic in one."),
		script.DeclareClass[chat.Sent]("Sent", "One of the bot's own messages."),
		script.DeclareClass[chat.Button]("Button", "A button under a message."))
	return m
}

// The names of the events that no other package names.
const (
	StartEvent          = "start"
	TurnEvent           = "turn"
	FailedEvent         = "failed"
	GapEvent            = "gap"
	PollingEvent        = "polling_trouble"
	MovedEvent          = "chat_moved"
	ParcelEvent         = "parcel"
	DownloadFailedEvent = "download_failed"
	HelperFailingEvent  = "helper_failing"
	DamagedEvent        = "database_damaged"
	SettingsErrorEvent  = "settings_error"
	scriptErrorEvent    = "script_error"
	remindEvent         = "remind"
)

var events = []Event{
	event[chat.Press](inbox.PressEvent, "PressData", "Someone tapped one of the bot's buttons."),
	event[Start](StartEvent, "StartEvent", "The daemon has started. A reload is no start."),
	event[Turn](TurnEvent, "TurnEvent", "A message's wait in agent.queue is over."),
	event[runs.Asking](runs.RequestEvent, "RequestEvent", "A run or a build waits for agent.decide."),
	event[runs.Outage](runs.OutageEvent, "Outage", "A usage limit is spent or a login has expired, so its engine's runs wait for agent.continue."),
	event[core.RunFinished](core.RunFinishedEvent, "RunFinishedEvent", "An agent's run has ended, well or badly."),
	event[Failed](FailedEvent, "FailedEvent", "The handling of a message or an event ended in an error."),
	event[scriptError](scriptErrorEvent, "ScriptErrorEvent", "The scripts do not load, or a callback failed."),
	event[SettingsError](SettingsErrorEvent, "SettingsErrorEvent", "An edit of .env cannot be used, so the last good settings stay."),
	event[Gap](GapEvent, "GapEvent", "Polling works again after more than the 24 hours for which Telegram keeps messages."),
	event[telegram.Health](PollingEvent, "Health", "Something else has been taking the bot's messages."),
	event[outbox.Refusal](core.RefusedEvent, "RefusedEvent", "Telegram refused a file or an answer for good."),
	event[Moved](MovedEvent, "ChatMovedEvent", "An allowed group has become a supergroup, whose new id is not allowed yet."),
	event[sessions.Noticed](sessions.NoticeEvent, "SessionNotice", "`bridge notify` has a message for the chat."),
	event[sessions.Asked](sessions.QuestionEvent, "SessionQuestion", "`bridge ask` has a question for the chat."),
	event[sessions.Ended](sessions.EndedEvent, "SessionQuestionEnded", "A session no longer waits on a question that was sent."),
	event[sessions.Session](sessions.JoinedEvent, "Session", "A session has become live beside one other."),
	event[sessions.Replied](sessions.ReplyEvent, "KeyboardReplyEvent",
		"Someone ran `bridge reply`, or the Stop hook caught a turn that took a message and did not reply."),
	event[sessions.Overdue](sessions.OverdueEvent, "KeyboardOverdueEvent",
		"A message that `bridge poll` took had no reply when the pause ended, or for too long."),
	event[sessions.Prompted](sessions.PromptEvent, "TerminalPromptEvent", "An agent in a terminal is about to ask for permission."),
	event[sessions.Turned](sessions.TurnEvent, "TerminalTurnEvent", "A turn has ended in a terminal while the owner is away."),
	event[capture.Parcel](ParcelEvent, "ParcelEvent", "An agent ran `bridge send`."),
	event[DirectiveProposed](DirectiveProposedEvent, "DirectiveProposedEvent", "An agent ran `bridge remember`."),
	event[DownloadFailed](DownloadFailedEvent, "DownloadFailedEvent", "A conversation's run asked for a file that could not be had."),
	event[schedule.Due](schedule.DueEvent, "Due", "A timer or a schedule has fallen due. The library calls its handler."),
	event[RemindRequest](remindEvent, "RemindRequest", "Someone ran `bridge remind`, and waits for schedule.report."),
	event[supervise.Status](HelperFailingEvent, "HelperStatus",
		"A helper ended within seconds of starting. It is tried every five minutes, without further events."),
	event[buildProgress](builds.ProgressEvent, "BuildProgressEvent", "A build has used a tool. It comes at most every 20 seconds."),
	event[builds.Due](builds.DueEvent, "BuildDueEvent", "A build that has waited is about to start, unless agent.decide refuses it."),
	event[buildEnd](builds.FinishedEvent, "BuildFinishedEvent", "A build has ended, well or badly. It comes once for each."),
	event[Damaged](DamagedEvent, "DatabaseDamagedEvent", "The database has turned out to be damaged, and the daemon stops in a few seconds."),
}

// Start is the data of the start event.
type Start struct {
	Version string `json:"version" doc:"The version of the bridge."`
}

// Turn is the data of the turn event.
type Turn struct {
	Data json.RawMessage `json:"data" doc:"What agent.queue was given."`
	ID   int64           `json:"id" doc:"The id of the message or event that has waited."`
}

// Failed is the data of the failed event.
type Failed struct {
	ID        int64  `json:"id" doc:"What inbox.retry takes to try again."`
	Name      string `json:"name" doc:"message, press, or the event's name."`
	MessageID int64  `json:"message_id,omitempty" doc:"Telegram's id for a message."`
	About     string `json:"about,omitempty" doc:"An event's text, a build's task, or the name of a schedule or of a timer's handler."`
	Owner     bool   `json:"owner" doc:"It was the owner's doing, or the daemon's own."`
	Stopped   bool   `json:"stopped,omitempty" doc:"A stop or a PAUSE ended the handler."`
	Error     string `json:"error,omitempty" doc:"The error, with file and line. Absent when the bridge went down on each of three tries."`
}

// Failure describes the failure of a job.
func Failure(job *inbox.Job, err error) Failed {
	failed := Failed{ID: job.ID, Name: job.Name, Owner: job.ByOwner(), Stopped: job.HandlerContext().Err() != nil}
	for _, about := range gjson.GetManyBytes(job.Data, "data.text", "text", "task", "build.task", "name") {
		failed.About = cmp.Or(failed.About, about.Str)
	}
	if m := job.Message; m != nil {
		failed.MessageID = m.MessageID
	}
	if err != nil {
		failed.Error = err.Error()
	}
	return failed
}

type scriptError struct {
	Error   string `json:"error" doc:"The error, with file and line."`
	Loading bool   `json:"loading" doc:"The scripts do not load, so the last good ones stay in use."`
}

// ScriptError is the event that tells the owner of a mistake in a script.
func ScriptError(err error, loading bool) inbox.Event {
	return inbox.Event{Name: scriptErrorEvent, From: inbox.Owner, Data: scriptError{Error: err.Error(), Loading: loading}}
}

// SettingsError is the data of the settings_error event.
type SettingsError struct {
	Error string `json:"error" doc:"What is wrong. It quotes no value."`
}

// Gap is the data of the gap event.
type Gap struct {
	From   time.Time `json:"from" doc:"When polling last worked."`
	Before time.Time `json:"before" doc:"What was sent before this may be gone."`
}

// Moved is the data of the chat_moved event.
type Moved struct {
	From int64 `json:"from" doc:"The group's old id."`
	To   int64 `json:"to" doc:"Its new id."`
	Home bool  `json:"home" doc:"It is the owner's chat."`
}

// DownloadFailed is the data of the download_failed event.
type DownloadFailed struct {
	File  chat.Attachment `json:"file" doc:"The file."`
	Code  string          `json:"code" doc:"too_big or failed."`
	Error string          `json:"error" doc:"The cause."`
}

// Damaged is the data of the database_damaged event.
type Damaged struct {
	Error string `json:"error" doc:"Which file it is, and what to do."`
}

// Each event has a class of its own, and a class needs a type of its own.
type (
	buildProgress struct{ builds.Build }
	buildEnd      struct{ builds.Build }
)

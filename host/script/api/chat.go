package api

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"bridge/host/chat"
	"bridge/host/chat/outbox"
	"bridge/host/chat/questions"
	"bridge/host/chat/render"
	"bridge/host/script"
)

type sendOptions struct {
	Text     string          `json:"text,omitempty" doc:"Markdown, at most 1 MB. A long text is split. With a file, its caption."`
	Plain    bool            `json:"plain,omitempty" doc:"Show the text as it is, not as Markdown."`
	Rich     bool            `json:"rich,omitempty" doc:"Show tables and headings as such, where Telegram can. An edit then replaces more than the last part."`
	Chat     int64           `json:"chat,omitempty" doc:"An allowed chat. By default where the event came from, or the owner's."`
	Thread   int64           `json:"thread,omitempty" doc:"A topic in that chat."`
	Silent   bool            `json:"silent,omitempty" doc:"Do not ring the phone."`
	ReplyTo  int64           `json:"reply_to,omitempty" doc:"The message_id of a message to quote."`
	Buttons  [][]chat.Button `json:"buttons,omitempty" doc:"Rows of buttons, at most 100 in all."`
	ReplyBox bool            `json:"reply_box,omitempty" doc:"Open the reply box on the phone. Not with buttons."`
	Origin   json.RawMessage `json:"origin,omitempty" doc:"Plain data that comes back with a swipe-reply. Its kind names a bridge.origin."`
	File     *fileOptions    `json:"file,omitempty" doc:"A file to send, at most 50 MB."`
	Await    bool            `json:"await,omitempty" doc:"Open the message for chat.answer, until chat.wait is done with it."`
}

type fileOptions struct {
	Path    string `json:"path,omitempty" doc:"The file to read now."`
	Content string `json:"content,omitempty" doc:"Its content, instead of a path."`
	Name    string `json:"name,omitempty" doc:"Its name in the chat. By default the path's."`
	As      string `json:"as,omitempty" enum:"document,photo,voice,auto" doc:"How to show it. By default as a document; with auto, a picture as a photo."`
}

type editOptions struct {
	ID       int64           `json:"id" doc:"What chat.send returned."`
	Text     string          `json:"text,omitempty" doc:"New Markdown that fits in one message. By default the text stays."`
	Plain    bool            `json:"plain,omitempty" doc:"Show the text as it is, not as Markdown."`
	Buttons  [][]chat.Button `json:"buttons,omitempty" doc:"New rows of buttons. By default the buttons go."`
	Progress bool            `json:"progress,omitempty" doc:"It only shows that work goes on, so it waits for room in the chat, and a later edit replaces it."`
}

var chatModule = module("chat",
	"Messages from the bot. They are stored when the handler next waits or ends, and then sent in order; "+
		"handling an event again after a crash sends none of them twice.",
	script.DeclareClass[chat.Message]("MessageData", "A message from an allowed user."),
	script.DeclareClass[chat.Content]("Content", "What one Telegram message holds."),
	script.DeclareClass[chat.User]("User", "The sender of a message or a press."),
	script.DeclareClass[chat.URL]("URL", "A link in a message."),
	script.DeclareClass[chat.Attachment]("Attachment", "A file in a message."),
	script.DeclareClass[chat.Press]("PressData", "A tap on one of the bot's buttons."),
	declare("send", script.Effect, "Sends a message or a file.\n\nReturns the id for chat.edit and chat.delete.", send).AtMost(maxMessages),
	declare("edit", script.Effect, "Changes the text or buttons of a message, without ringing the phone.\n\n"+
		"Of a text that was split, it changes the last part.", edit).AtMost(maxMessages),
	declare("delete", script.Effect, "Deletes one of the bot's messages, for up to 48 hours.",
		func(c call, a struct {
			ID int64 `json:"id" doc:"What chat.send returned."`
		}) (none, error) {
			return none{}, c.Outbox.Delete(c.Job, a.ID, c.Job.Place)
		}).AtMost(maxMessages),
	declare("react", script.Effect, "Puts an emoji on a message in this event's chat.\n\n"+
		"Telegram takes only some, such as 👍 👌 👀 🤔 🔥 🎉 ✍ ⚡, and not ✅ or ❌. It goes behind any message.",
		func(c call, a struct {
			MessageID int64  `json:"message_id" doc:"Telegram's id for the message."`
			Emoji     string `json:"emoji" doc:"The reaction."`
			Passing   bool   `json:"passing,omitempty" doc:"An answer is to follow, so of a great many such reactions only the latest go."`
		}) (none, error) {
			return none{}, c.Outbox.React(c.Job, c.Job.Place, a.MessageID, a.Emoji, a.Passing)
		}).AtMost(maxMessages),
	declare("typing", script.Effect, "Shows or ends \"typing\" where the event came from.\n\n"+
		"It is refreshed every 4 seconds, and ends with the handler.", typing).AtMost(0),
	declare("progress", script.Effect, "Shows work in progress in one silent message.\n\n"+
		"It appears after a second, updates are coalesced, and it is deleted when the handler ends.", progress).AtMost(0),
	declare("toast", script.Effect, "Answers a press with words that show for a moment, and leave nothing in the chat.\n\n"+
		"It fails once the handler has waited for anything, or the press is a few seconds old.",
		func(c call, a struct {
			Text string `json:"text" doc:"Markdown, of which 200 characters show, with no formatting."`
		}) (none, error) {
			parts := append(render.Markdown(a.Text), render.Part{})
			return none{}, c.Outbox.Toast(c.Job.ID, parts[0].Text, c.Job.Yield)
		}),
	declare("has_topics", script.Effect, "Tells whether a chat has topics: a forum, or a private chat in Threaded Mode.\n\nReturns true if so.", hasTopics),
	declare("create_topic", script.Effect, "Makes a topic. In a group the bot needs the right to manage topics.\n\n"+
		"Returns its id, for thread. Handling an event again after a crash finds the same topic.", createTopic).AtMost(maxTopics),
	declare("edit_topic", script.Effect, "Renames and marks a topic, once the chat has room for that.", editTopic).AtMost(maxMessages),
	declare("home", script.Effect, "Finds the owner's chat.\n\nReturns its id.",
		func(c call, _ none) (int64, error) { return c.Access.Home(), nil }),
	declare("wait", script.Waits, "Waits for the answer to a message that this handler sent with await.\n\n"+
		"Returns the value given to chat.answer. The code is timeout, or withdrawn when an agent no longer needs it.\n\n"+
		"After a restart the handler runs again and finds its question still open, with the answers that it has had. "+
		"bridge.ask does all of this for the usual kinds of question.", wait),
	declare("answer", script.Effect, "Hands a value to the handler that waits on a message.\n\n"+
		"Returns whether one was waiting. The code is answered if it has had its answer and is still at work.", answer),
	declare("is_open", script.Effect, "Tells whether a handler waits on a message.\n\nReturns true if so.",
		func(c call, a struct {
			ID int64 `json:"id" doc:"The message's id."`
		}) (bool, error) {
			return c.Questions.Get(c.awaitedAs(a.ID)).IsOpen(), nil
		}),
	declare("open_questions", script.Effect, "Counts the messages that handlers wait on.\n\nReturns the number.",
		func(c call, _ none) (int, error) {
			return len(c.Questions.Find(func(q questions.Question) bool { return q.Awaited && q.IsOpen() })), nil
		}),
)

func send(c call, a struct {
	Options sendOptions `json:"options" doc:"What to send, and where."`
}) (id int64, err error) {
	o := a.Options
	m := outbox.Message{
		Text: o.Text, Plain: o.Plain, Rich: o.Rich && o.File == nil, Silent: o.Silent, ReplyTo: o.ReplyTo,
		Buttons: o.Buttons, ReplyBox: o.ReplyBox, Origin: o.Origin,
		Repeat: o.Await, // a question that is still open is not sent again, and any other is asked afresh
	}
	if m.Place, err = c.place(o.Chat, o.Thread); err != nil {
		return 0, err
	}
	send := func() (int64, error) {
		if o.File != nil {
			return c.sendFile(m, *o.File)
		}
		return c.Outbox.Send(c.Job, m)
	}
	if o.Await {
		return c.ask(o.Text, send)
	}
	return send()
}

func (e *Env) sendFile(m outbox.Message, o fileOptions) (int64, error) {
	if (o.Path == "") == (o.Content == "") || o.Path == "" && o.Name == "" {
		return 0, script.Misuse("file needs either a path, or content and a name")
	}
	file := outbox.File{Name: cmp.Or(o.Name, filepath.Base(o.Path)), As: o.As, Content: strings.NewReader(e.Config.Redact(o.Content))}
	if o.Path != "" {
		opened, err := e.openToSend(o.Path)
		if err != nil {
			return 0, err
		}
		defer func() { _ = opened.Close() }()
		file.Content = opened
	}
	return e.Outbox.SendFile(e.Job, m, file)
}

func (e *Env) openToSend(path string) (io.ReadCloser, error) {
	if e.Open != nil {
		return e.Open(path)
	}
	path, err := e.openRegular(path)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

func edit(c call, a struct {
	Options editOptions `json:"options" doc:"The message and its new content."`
}) (none, error) {
	o := a.Options
	return none{}, c.Outbox.Edit(c.Job, o.ID, outbox.Message{
		Place: c.Job.Place, Text: o.Text, Plain: o.Plain, Buttons: o.Buttons, Progress: o.Progress,
	})
}

func typing(c call, a struct {
	On bool `json:"on" doc:"Whether to show it."`
}) (none, error) {
	c.setTyping(a.On)
	return none{}, nil
}

func (e *Env) setTyping(on bool) {
	switch {
	case on && e.stopTyping == nil:
		e.stopTyping = e.Outbox.Typing(e.Job.Place)
	case !on && e.stopTyping != nil:
		e.stopTyping()
		e.stopTyping = nil
	}
}

func progress(c call, a struct {
	Text string `json:"text,omitempty" doc:"The Markdown to show. Without it the message goes."`
}) (none, error) {
	if a.Text == "" {
		c.endProgress()
		return none{}, nil
	}
	if c.progress == nil {
		c.progress = c.Outbox.Progress(c.Job.Place, c.Job.ID)
	}
	c.progress.Set(a.Text)
	return none{}, nil
}

// endProgress lets what the handler has said go out first.
func (e *Env) endProgress() {
	if e.progress != nil {
		e.Job.AfterFlush(e.progress.End)
		e.progress = nil
	}
}

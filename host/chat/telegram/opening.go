package telegram

import (
	"github.com/tidwall/gjson"

	"bridge/host/chat"
)

// openedField marks the update of a message that opened its topic. It is ours, and is stored with the update.
const openedField = "bridge_opened_topic"

// opening is the latest topic that Telegram opened by itself. In Threaded Mode it does so for whatever is typed outside
// a topic, and says so only in a notice before that message, which may come in an earlier batch.
type opening struct {
	chat.Place
	first int64 // the id of its first message, once that has come
}

// mark adds openedField to the first message in each such topic.
func (o *opening) mark(batch []gjson.Result) {
	for i, update := range batch {
		m := fields(update.Get("message").Map())
		at := chat.Place{Chat: m["chat"].Get("id").Int(), Thread: m["message_thread_id"].Int()}
		switch id := m["message_id"].Int(); {
		case at.Chat <= 0 || at.Thread == 0:
		case m["forum_topic_created"].Get("is_name_implicit").Bool():
			*o = opening{Place: at}
		case at == o.Place && (o.first == 0 || o.first == id) && !m.isNotice():
			o.first, batch[i] = id, gjson.Parse(`{"`+openedField+`":true,`+update.Raw[1:])
		}
	}
}

package inbox

import "bridge/host/chat"

// Past stands for a finished job whose detached run goes on. Only Context and the exported fields may be used.
func (in *Inbox) Past(id int64, at chat.Place, message *chat.Message) *Job {
	return &Job{Place: at, ID: id, Seq: id, Message: message, ctx: in.ctx}
}

package inbox

import (
	"context"

	"bridge/host/chat"
)

// Past stands for a finished job of the owner's whose detached run goes on. Only Context and the exported fields may be used.
// Call end when that run is over.
func (in *Inbox) Past(id int64, at chat.Place, message *chat.Message) (job *Job, end func()) {
	ctx, end := context.WithCancel(in.ctx)
	return &Job{Place: at, ID: id, Seq: id, Message: message, in: in, from: in.Access.Owner(), ctx: ctx}, end
}

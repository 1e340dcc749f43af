package keyboard

import (
	"context"
	"strings"

	"bridge/host/autostart"
	"bridge/host/control"
)

// ReplyMethod is the control method that takes an Answer.
const ReplyMethod = "keyboard.reply"

const maxText = 1 << 20

// Send hands an answer to the daemon, which it starts if need be. When Telegram cannot be reached the answer is
// stored to be sent later, and delay says why.
func Send(ctx context.Context, a Answer) (delay string, err error) {
	switch {
	case len(a.Text) > maxText:
		return "", control.Errorf(control.Usage, "the reply is over the limit of 1 MB: send it with `bridge notify --file`")
	case a.Fallback == nil && strings.TrimSpace(a.Text) == "":
		return "", control.Errorf(control.Usage, "the reply is empty: give its text as arguments or on standard input")
	}
	err = autostart.Call(ctx, ReplyMethod, a, &delay)
	return delay, err
}

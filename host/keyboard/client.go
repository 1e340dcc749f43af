package keyboard

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"bridge/host/autostart"
	"bridge/host/control"
)

// ReplyMethod is the control method that takes an Answer.
const ReplyMethod = "keyboard.reply"

const (
	maxText = 1 << 20
	// patience leaves time to start a daemon, also a second time.
	patience = 2 * time.Minute
)

// Send hands an answer to the daemon, which it starts if need be, also after a crash.
// When Telegram cannot be reached the answer is stored to be sent later, and delay says why.
func Send(ctx context.Context, a Answer) (delay string, err error) {
	switch {
	case len(a.Text) > maxText:
		return "", control.Errorf(control.Usage, "the reply is over the limit of 1 MB: send it with `bridge notify --file`")
	case a.Fallback == nil && strings.TrimSpace(a.Text) == "":
		return "", control.Errorf(control.Usage, "the reply is empty: give its text as arguments or on standard input")
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	a.ID = rand.Text()
	if err = autostart.Persist(ctx, ReplyMethod, a, &delay); errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the bridge does not answer, so the reply may not be stored: run `bridge doctor`")
	}
	return delay, err
}

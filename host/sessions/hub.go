// Package sessions connects the chat with agents and scripts that the bridge did not start. Client is their side:
// notify, ask and listen. Hub is the daemon's, and keeps their names, waits and messages through a crash.
package sessions

import "time"

// How long a notice's sender waits for Telegram before hearing that it is stored.
const uploadPatience = 2 * time.Minute

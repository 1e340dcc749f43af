package script

import "time"

// Duration is a length of time. Lua gives it as seconds or as text that package duration reads, such as "1h30m", and
// receives it as seconds.
type Duration time.Duration

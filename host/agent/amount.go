package agent

import (
	"time"

	"github.com/tidwall/gjson"
)

const maxAmount = 1e11 // fits a Duration as milliseconds, and a four-digit year as seconds

// Amount reads a price, share or delay from an agent's message. One out of all range is 0, or it would spoil a sum, a
// timer or the stored result.
func Amount(value gjson.Result) float64 {
	if n := value.Float(); n >= 0 && n <= maxAmount {
		return n
	}
	return 0
}

// Count is Amount for a number of tokens.
func Count(value gjson.Result) int64 { return int64(Amount(value)) }

// Moment is Amount for a time in Unix seconds. What is out of range is the zero time.
func Moment(seconds gjson.Result) time.Time {
	if Count(seconds) == 0 {
		return time.Time{}
	}
	return time.Unix(Count(seconds), 0)
}

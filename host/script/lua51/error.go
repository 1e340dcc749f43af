package lua51

import "fmt"

// Error is a failure of a script, at compile time or while it runs.
type Error struct {
	File    string
	Line    int
	Message string
	Trace   string
	Limit   string // "", "steps", "memory", "stack" or "cancelled"
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

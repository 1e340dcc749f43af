// Package fault is the one kind of error that carries a stable code. Scripts get that code as their third result.
package fault

import (
	"errors"
	"fmt"
)

// Failed is the code of an error that has no other.
const Failed = "failed"

type coded struct {
	code string
	error
}

func (c *coded) Unwrap() error { return c.error }

// New is fmt.Errorf with a code.
func New(code, format string, args ...any) error { return &coded{code, fmt.Errorf(format, args...)} }

// Code returns the code of err or of what it wraps, else Failed, and "" for nil.
func Code(err error) string {
	if c, ok := errors.AsType[*coded](err); ok {
		return c.code
	} else if err != nil {
		return Failed
	}
	return ""
}

// Or gives err a code, unless it is nil or has one.
func Or(code string, err error) error {
	if _, ok := errors.AsType[*coded](err); ok || err == nil {
		return err
	}
	return &coded{code, err}
}

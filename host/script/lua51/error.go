package lua51

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const maxTraceLines = 20

// Error is a failure of a script, at compile time or while it runs.
type Error struct {
	File    string // empty when no script was running
	Line    int
	Message string // without the position
	Trace   string // the calls in progress, innermost first
	Limit   string // the limit that ended the state, if any: steps, memory, stack, calls or cancelled

	value lua.LValue // what pcall returns
}

// Error returns "file:line: message".
func (e *Error) Error() string {
	if e.File == "" {
		return e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Raise raises err in a host function. An error from Protected or Compile keeps its file, line and Lua value.
func Raise(L *lua.LState, err error) {
	script, ok := errors.AsType[*Error](err)
	if !ok {
		L.RaiseError("%s", err)
	}
	value := script.value
	if value == nil {
		value = lua.LString(script.Error())
	}
	panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: value, Cause: script})
}

func throw(value lua.LValue) { panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: value}) }

// fail raises an error in a library function, at the line of its caller.
func fail(L *lua.LState, format string, args ...any) {
	caller, _ := frameAt(L, 1)
	throw(lua.LString(caller.prefix() + fmt.Sprintf(format, args...)))
}

// failOperand raises an error in a function that stands in for an operator.
func failOperand(L *lua.LState, verb string, note int, v lua.LValue) {
	caller, _ := frameAt(L, 1)
	fail(L, "%s", attempt(verb, caller.note(note), v))
}

func attempt(verb, variable string, v lua.LValue) string {
	if variable == "" {
		return fmt.Sprintf("attempt to %s a %s value", verb, v.Type())
	}
	return fmt.Sprintf("attempt to %s %s (a %s value)", verb, variable, v.Type())
}

// failure turns what a call of fn panicked with into an Error, while the failed thread still has its frames.
func (s *State) failure(r any, fn lua.LValue, explain bool) *Error {
	top, running := frameAt(s.threads[len(s.threads)-1], 0)
	raised, isLua := r.(*lua.ApiError)
	if r == "lua callstack overflow" || isLua && strings.HasSuffix(lua.LVAsString(raised.Object), " registry overflow") {
		s.stop(limitStack, "stack overflow: look for a function that calls itself without end")
	}
	if s.meter.stopped() {
		return s.meter.limit
	}
	err := &Error{}
	switch {
	case !isLua:
		err.value = lua.LString(fmt.Sprint("internal error: ", r))
	case errors.As(raised.Cause, &err):
		again := *err
		again.value = raised.Object
		return &again
	case !running:
		err.value = lua.LString(attempt("call", "", cmp.Or(fn, lua.LNil)))
	case top.proto != nil:
		err.value = lua.LString(top.prefix() + reword(top, strings.TrimPrefix(raised.Object.String(), top.prefix())))
	default:
		err.value = cmp.Or(raised.Object, lua.LNil)
	}
	if explain {
		s.locate(err)
		s.explain(err)
	}
	return err
}

// reword replaces an error of the VM with that of Lua 5.1, which names the variable at fault.
func reword(f frame, message string) string {
	op, a, b, c := decode(f.proto.Code[max(f.field("Pc")-1, 0)])
	switch {
	case strings.HasPrefix(message, "attempt to index") && op != lua.OP_GETGLOBAL && op != lua.OP_SETGLOBAL:
		if op == lua.OP_SETTABLE {
			b = a
		}
		if v := f.register(b); v.Type() != lua.LTTable {
			return attempt("index", f.note(0), v)
		}
	case strings.HasPrefix(message, "attempt to call"):
		return attempt("call", f.note(1), f.register(a))
	case strings.HasPrefix(message, "cannot perform"), message == "__unm undefined":
		if v := f.operand(b); v.Type() != lua.LTNumber {
			return attempt("perform arithmetic on", f.note(0), v)
		}
		return attempt("perform arithmetic on", f.note(1), f.operand(c))
	case strings.HasPrefix(message, "attempt to compare"):
		if kind := f.operand(b).Type(); kind == f.operand(c).Type() {
			return fmt.Sprintf("attempt to compare two %s values", kind)
		}
	}
	return message
}

// locate sets the position and trace of an error to the script that is running.
func (s *State) locate(err *Error) {
	var lines []string
	for f := range s.frames() {
		if f.proto == nil {
			continue
		}
		if len(lines) == 0 {
			err.File, err.Line = f.proto.SourceName, f.line()
		}
		if len(lines) == maxTraceLines {
			lines = append(lines, "...")
			break
		}
		if f.proto.LineDefined == 0 {
			lines = append(lines, f.prefix()+"in main chunk")
		} else {
			lines = append(lines, fmt.Sprintf("%sin function <%s:%d>", f.prefix(), f.proto.SourceName, f.proto.LineDefined))
		}
	}
	err.Trace = strings.Join(lines, "\n")
}

var positioned = regexp.MustCompile(`^(.+?):(\d{1,9}): `)

// explain sets the message of an error from its value. A position at the start of it, such as error(text, 2)
// writes, becomes the error's own.
func (s *State) explain(err *Error) {
	value := err.value
	if method := s.GetMetaField(value, "__tostring"); method != lua.LNil {
		if results, failed := s.protect(method, []lua.LValue{value}, false); failed == nil && len(results) > 0 {
			value = results[0]
		}
	}
	text, ok := toString(value)
	if !ok {
		text = fmt.Sprintf("(error object is a %s value)", value.Type())
	}
	text = strings.TrimPrefix(text, " ") // what LState.RaiseError leaves when it finds no position
	if m := positioned.FindStringSubmatch(text); m != nil {
		isScript := strings.Contains(err.Trace, m[1]+":") || strings.HasSuffix(m[1], ".lua") && !strings.Contains(m[1], ": ")
		if line, bad := strconv.Atoi(m[2]); isScript && bad == nil {
			err.File, err.Line, text = m[1], line, text[len(m[0]):]
		}
	}
	err.Message = text
}

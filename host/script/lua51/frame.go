package lua51

import (
	"fmt"
	"iter"
	"reflect"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// This file reads, and never writes, the few private fields that gopher-lua offers no accessor for.

var listField, _ = reflect.TypeFor[lua.LTable]().FieldByName("array")

// listPart returns the slice that holds a table's items, for its length and capacity.
func listPart(t *lua.LTable) reflect.Value {
	return reflect.ValueOf(t).Elem().FieldByIndex(listField.Index)
}

// keysEverSet counts a table's other keys. A deleted key keeps its memory.
func keysEverSet(t *lua.LTable) int { return reflect.ValueOf(t).Elem().FieldByName("keys").Len() }

// frame is one call in progress.
type frame struct {
	thread   *lua.LState
	debug    *lua.Debug
	function *lua.LFunction
	proto    *lua.FunctionProto // nil for a Go function
}

func frameAt(thread *lua.LState, level int) (frame, bool) {
	debug, ok := thread.GetStack(level)
	if !ok {
		return frame{}, false
	}
	fn, err := thread.GetInfo("fl", debug, lua.LNil)
	if err != nil {
		return frame{}, false
	}
	function := fn.(*lua.LFunction)
	return frame{thread, debug, function, function.Proto}, true
}

// frames yields the calls in progress, innermost first, through every protected call.
func (s *State) frames() iter.Seq[frame] {
	return func(yield func(frame) bool) {
		for _, thread := range slices.Backward(s.threads) {
			for level := 0; ; {
				f, ok := frameAt(thread, level)
				if !ok {
					break
				}
				if !yield(f) {
					return
				}
				level += 1 + f.field("TailCall")
			}
		}
	}
}

func (f frame) field(name string) int {
	return int(reflect.ValueOf(f.debug).Elem().FieldByName("frame").Elem().FieldByName(name).Int())
}

func (f frame) line() int {
	if f.debug.CurrentLine > 0 {
		return f.debug.CurrentLine
	}
	return f.proto.LineDefined
}

// prefix returns the position that starts an error message.
func (f frame) prefix() string {
	if f.proto == nil {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", f.proto.SourceName, f.line())
}

func (f frame) holds(register int) bool {
	name, _ := f.thread.GetLocal(f.debug, register+1)
	return name != ""
}

func (f frame) register(r int) lua.LValue {
	_, v := f.thread.GetLocal(f.debug, r+1)
	return v
}

func (f frame) operand(r int) lua.LValue {
	if r&constantBit != 0 {
		return f.proto.Constants[r&^constantBit]
	}
	return f.register(r)
}

// note returns what the generator noted in nth place about the current instruction.
func (f frame) note(n int) string {
	if f.proto == nil {
		return ""
	}
	pc, notes := f.field("Pc")-1, f.proto.DbgCalls
	first, found := slices.BinarySearchFunc(notes, pc, func(c lua.DbgCall, pc int) int { return c.Pc - pc })
	if !found || first+n >= len(notes) || notes[first+n].Pc != pc {
		return ""
	}
	return notes[first+n].Name
}

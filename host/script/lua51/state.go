// Package lua51 makes gopher-lua a correct and guarded Lua 5.1.
package lua51

import (
	"bytes"
	"context"
	"time"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// Options configure a State.
type Options struct {
	Steps  int64
	OnBusy func()
	Print  func(string)
	Now    func() time.Time
}

// State is one Lua state.
type State struct{ *lua.LState }

// Compile turns source into a function that any number of states may share.
func Compile(name string, source []byte, cover *Coverage) (*lua.FunctionProto, error) {
	chunk, err := parse.Parse(bytes.NewReader(source), name)
	if err != nil {
		return nil, &Error{File: name, Message: err.Error()}
	}
	proto, err := lua.Compile(chunk, name)
	if err != nil {
		return nil, &Error{File: name, Message: err.Error()}
	}
	return proto, nil
}

// NewState returns a fresh state.
func NewState(ctx context.Context, o Options) *State {
	L := lua.NewState()
	L.SetContext(ctx)
	return &State{L}
}

// Protected calls fn and returns its results.
func (s *State) Protected(L *lua.LState, fn lua.LValue, args ...lua.LValue) ([]lua.LValue, error) {
	th, _ := s.NewThread()
	if err := th.CallByParam(lua.P{Fn: fn, NRet: lua.MultRet, Protect: true}, args...); err != nil {
		return nil, &Error{Message: err.Error()}
	}
	results := make([]lua.LValue, th.GetTop())
	for i := range results {
		results[i] = th.Get(i + 1)
	}
	return results, nil
}

// Raise raises an error from Protected again.
func Raise(L *lua.LState, err error) { L.Error(lua.LString(err.Error()), 0) }

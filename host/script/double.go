package script

import (
	"fmt"
	"reflect"

	lua "github.com/yuin/gopher-lua"

	"bridge/host/script/lua51"
)

// This file lets one state stand in for the host of another, which is how scripts are tested.

func (st *State) double(name string, f *Func, args reflect.Value) (any, error) {
	e, d := encoder{state: st}, decoder{state: st, functions: true}
	params := Fields(f.Args)
	plain := make([]any, len(params))
	for i := range params {
		value, err := e.encodeField(args.Elem(), &params[i], 0)
		if err == nil {
			plain[i], err = d.plain(value)
		}
		if err != nil {
			return nil, err
		}
	}
	result, err := st.options.Double(&st.call, name, plain, func() (any, error) { return f.run(&st.call, args.Interface()) })
	if err != nil || f.Result == reflect.TypeFor[None]() || reflect.TypeOf(result) == reflect.PointerTo(f.Result) {
		return result, err
	}
	if result, err = st.Shape(result, f.Result); err != nil {
		return nil, Misuse("%v", at("the double's result", err))
	}
	return result, nil
}

// Shape turns plain data into a pointer to a value of type t. What is missing is zero, and what t lacks is an error.
func (st *State) Shape(data any, t reflect.Type) (any, error) {
	out := reflect.New(t)
	if data == nil {
		return out.Interface(), nil
	}
	values, err := st.encodeAll(data)
	if err != nil {
		return nil, err
	}
	d := decoder{state: st, partial: true}
	return out.Interface(), d.decode(values[0], out.Elem())
}

// Aside lets another goroutine use the state while this one blocks in a host function. This one must call resume before
// it returns to Lua.
func (st *State) Aside() (resume func()) { return st.vm.Aside() }

// Results is Call for a function with any number of results, which it returns as plain data.
func (c Callback) Results(args ...any) ([]any, error) {
	values, err := c.run(args)
	if err != nil {
		return nil, err
	}
	return c.state.plainAll(values)
}

func (st *State) plainAll(values []lua.LValue) (plain []any, err error) {
	d := decoder{state: st, functions: true}
	plain = make([]any, len(values))
	for i, value := range values {
		if plain[i], err = d.plain(value); err != nil {
			return nil, Misuse("%v", at("the value", err))
		}
	}
	return plain, nil
}

// proxy makes a function that calls one of another state, copying the arguments and results.
func (st *State) proxy(foreign Callback) *lua.LFunction {
	return st.vm.NewFunction(func(L *lua.LState) int {
		values := lua51.Arguments(L, 1)
		plain, err := st.plainAll(values)
		if err == nil {
			plain, err = foreign.Results(plain...)
		}
		if err == nil {
			values, err = st.encodeAll(plain...)
		}
		if err != nil {
			lua51.Raise(L, err)
		}
		for _, value := range values {
			L.Push(value)
		}
		return len(values)
	})
}

// Adopt makes a function of another state anew in this one. It gets a copy of each outer local that it uses, and
// those must be plain data.
func (st *State) Adopt(foreign Callback) (Callback, error) {
	proto := foreign.fn.Proto
	if proto == nil {
		return Callback{}, Misuse("the function must be written in Lua")
	}
	fn := st.vm.NewFunctionFromProto(proto)
	for i, upvalue := range foreign.fn.Upvalues {
		d := decoder{state: foreign.state}
		plain, err := d.plain(upvalue.Value())
		if err != nil {
			message := fmt.Sprintf("the function runs in other Lua states, so an outer local that it uses %v", err)
			return Callback{}, &Error{File: proto.SourceName, Line: proto.LineDefined, Message: message}
		}
		values, err := st.encodeAll(plain)
		if err != nil {
			return Callback{}, err
		}
		fn.Upvalues[i] = &lua.Upvalue{}
		fn.Upvalues[i].Close()
		fn.Upvalues[i].SetValue(values[0])
	}
	return Callback{st, fn}, nil
}

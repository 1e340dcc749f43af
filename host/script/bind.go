package script

import (
	"errors"
	"reflect"

	lua "github.com/yuin/gopher-lua"

	"bridge/host/script/lua51"
	"bridge/host/sys/fault"
)

// newRoot makes the global table bridge. A module is bound when first read, since an event uses few of them.
func (st *State) newRoot() *lua.LTable {
	root := st.vm.NewTable()
	if st.options.API == nil {
		return root
	}
	meta := st.vm.CreateTable(0, 1)
	meta.RawSetString("__index", st.vm.NewFunction(func(L *lua.LState) int {
		name, _ := L.Get(2).(lua.LString)
		for i := range st.options.API.modules {
			if module := &st.options.API.modules[i]; module.Name == string(name) {
				root.RawSetString(module.Name, st.bind(module))
			}
		}
		L.Push(root.RawGetString(string(name)))
		return 1
	}))
	root.Metatable = meta
	return root
}

func (st *State) bind(module *Module) *lua.LTable {
	table := st.vm.CreateTable(0, len(module.Funcs))
	for i := range module.Funcs {
		f := &module.Funcs[i]
		table.RawSetString(f.Name, st.vm.NewFunction(func(L *lua.LState) int { return st.serve(L, module, f) }))
	}
	return table
}

// serve answers one call from Lua.
func (st *State) serve(L *lua.LState, module *Module, f *Func) int {
	if st.loading && f.Kind != Pure {
		L.RaiseError("bridge.%s.%s cannot be called while scripts load; call it inside a handler", module.Name, f.Name)
	}
	if st.calls[f]++; f.Limit > 0 && st.calls[f] > f.Limit {
		lua51.Exceed(L, "script called bridge.%s.%s more than %d times: look for an endless loop", module.Name, f.Name, f.Limit)
	}
	results, err := st.invoke(L, module, f)
	lua51.ChargeCall(L, results)
	if err != nil {
		if raised, ok := errors.AsType[*Error](err); ok {
			lua51.Raise(L, raised)
		}
		if _, ok := errors.AsType[misuse](err); ok {
			L.RaiseError("bridge.%s.%s: %v", module.Name, f.Name, err)
		}
		results = []lua.LValue{lua.LNil, lua.LString(err.Error()), lua.LString(fault.Code(err))}
	}
	for _, result := range results {
		L.Push(result)
	}
	return len(results)
}

func (st *State) invoke(L *lua.LState, module *Module, f *Func) ([]lua.LValue, error) {
	args := reflect.New(f.Args)
	if err := st.readArgs(L, args.Elem()); err != nil {
		return nil, err
	}
	if f.Kind == Waits && st.options.BeforeWait != nil {
		st.options.BeforeWait()
	}
	var result any
	var err error
	if f.Kind != Pure && st.options.Double != nil {
		result, err = st.double(module.Name+"."+f.Name, f, args)
	} else {
		result, err = f.run(&st.call, args.Interface())
	}
	switch {
	case err != nil:
		return nil, err
	case f.Result != reflect.TypeFor[None]():
		return st.encodeAll(result)
	case f.Kind == Pure:
		return nil, nil
	}
	return []lua.LValue{lua.LTrue}, nil
}

// readArgs ignores arguments past the last parameter, as Lua does: text.trim(s:gsub(...)) passes a count too.
func (st *State) readArgs(L *lua.LState, args reflect.Value) error {
	d := decoder{state: st}
	params := Fields(args.Type())
	for i := range params {
		if err := d.field(L.Get(i+1), &params[i], args); err != nil {
			return misuse(err.Error())
		}
	}
	return nil
}

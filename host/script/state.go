package script

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"bridge/host/script/lua51"
)

// Options configures a State. Every field is optional.
type Options struct {
	API        *API
	Host       any              // reaches host functions as Call.Host
	Steps      int64            // the instruction budget; zero means the default
	OnBusy     func()           // called when the script has computed for a while
	BeforeWait func()           // called before each Waits function
	Print      func(string)     // receives what print prints
	Now        func() time.Time // the clock of the standard library

	// Double, when set, runs instead of every function that is not Pure. name is such as "fs.read". The arguments have
	// been checked and are plain data, one for each parameter: durations are seconds, functions are Callbacks, and an
	// optional value that is absent or zero is nil. The result is given the declared shape, as by Shape.
	// itself runs the function that it stands in for.
	Double func(c *Call, name string, args []any, itself func() (any, error)) (result any, err error)
}

// State is one Lua interpreter, for one event on one goroutine.
type State struct {
	set     *Set
	options Options
	call    Call
	vm      *lua51.State

	calls     map[*Func]int
	loading   bool
	require   *lua.LFunction
	loaded    map[string]lua.LValue
	requiring []string
	emptyList *lua.LTable // the metatable that tells an empty list from an empty map
}

// NewState returns a fresh interpreter that stops when ctx ends. The caller closes it.
func (s *Set) NewState(ctx context.Context, options Options) *State {
	vm := lua51.NewState(ctx, lua51.Options{
		Steps: options.Steps, OnBusy: options.OnBusy, Print: options.Print, Now: options.Now,
	})
	st := &State{
		set: s, options: options, call: Call{Ctx: ctx, Host: options.Host}, vm: vm, calls: map[*Func]int{},
		loaded: make(map[string]lua.LValue, 24), emptyList: vm.CreateTable(0, 0),
	}
	st.require = vm.NewFunction(st.requireModule)
	vm.SetGlobal("require", st.require)
	vm.SetGlobal("bridge", st.newRoot())
	return st
}

// Close frees the interpreter.
func (st *State) Close() {
	st.vm.Close()
}

// Load is Call for the scripts' top level: functions that are not Pure raise.
func (st *State) Load(module, fn string, args ...any) error {
	defer func(was bool) { st.loading = was }(st.loading)
	st.loading = true
	return st.Call(module, fn, nil, args...)
}

// Call runs require(module)[fn](args...) and stores the first result where result points, unless that is nil.
// A Lua nil gives the zero value. With an empty fn it only requires the module. A failure in a script is an *Error.
func (st *State) Call(module, fn string, result any, args ...any) error {
	exports, ok := st.loaded[module]
	if !ok {
		values, err := st.vm.Protected(st.require, lua.LString(module))
		if err != nil {
			return err
		}
		exports = values[0]
	}
	if fn == "" {
		return nil
	}
	var function *lua.LFunction
	if table, ok := exports.(*lua.LTable); ok {
		function, _ = table.RawGetString(fn).(*lua.LFunction)
	}
	if function == nil {
		return &Error{File: st.set.File(module), Message: fmt.Sprintf("the module must return a table with a function %q", fn)}
	}
	return Callback{st, function}.Call(result, args...)
}

func (st *State) requireModule(L *lua.LState) int {
	name := L.CheckString(1)
	if st.set.protos[name] == nil && st.set.protos[name+".init"] != nil {
		name += ".init"
	}
	exports, ok := st.loaded[name]
	if !ok {
		exports = st.runModule(L, name)
		st.loaded[name] = exports
	}
	L.Push(exports)
	return 1
}

func (st *State) runModule(L *lua.LState, name string) lua.LValue {
	proto := st.set.protos[name]
	if proto == nil {
		if near := nearest(name, st.set.Modules()); near != "" {
			L.RaiseError("module %q not found; did you mean %q?", name, near)
		}
		L.RaiseError("module %.100q not found", name)
	}
	if i := slices.Index(st.requiring, name); i >= 0 {
		L.RaiseError("modules require each other in a circle: %s -> %s", strings.Join(st.requiring[i:], " -> "), name)
	}
	st.requiring = append(st.requiring, name)
	defer func() { st.requiring = st.requiring[:len(st.requiring)-1] }()
	L.Push(L.NewFunctionFromProto(proto))
	L.Push(lua.LString(name))
	L.Call(1, 1)
	if exports := L.Get(-1); exports != lua.LNil {
		return exports
	}
	return lua.LTrue
}

// Callback is a Lua function given to the host. The zero value means that none was given.
type Callback struct {
	state *State
	fn    *lua.LFunction
}

// Notify is Call for a function that the host calls any number of times. What a call computes counts against the
// state's budget only until it returns.
func (c Callback) Notify(args ...any) error {
	defer c.state.vm.Lend()()
	return c.Call(nil, args...)
}

// IsSet reports whether a function was given.
func (c Callback) IsSet() bool { return c.fn != nil }

// Call runs the function, with result and args as for State.Call. It is valid only on the goroutine of the function's
// state, and until that is closed.
func (c Callback) Call(result any, args ...any) error {
	if !c.IsSet() {
		return Misuse("a function is missing")
	}
	values, err := c.run(args)
	if err != nil || result == nil {
		return err
	}
	out := reflect.ValueOf(result).Elem()
	out.SetZero()
	if len(values) == 0 || values[0] == lua.LNil {
		return nil
	}
	d := decoder{state: c.state}
	if err := d.decode(values[0], out); err != nil {
		bad := &Error{Message: at("the function's result", err).Error()}
		if proto := c.fn.Proto; proto != nil {
			bad.File, bad.Line = proto.SourceName, proto.LineDefined
		}
		return bad
	}
	return nil
}

func (c Callback) run(args []any) ([]lua.LValue, error) {
	encoded, err := c.state.encodeAll(args...)
	if err != nil {
		return nil, err
	}
	return c.state.vm.Protected(c.fn, encoded...)
}

package script

import (
	"context"
	"fmt"
	"reflect"
	"time"
)

// Kind says what a host function may do.
type Kind int

const (
	// Pure functions may be called while scripts load, and run for real in tests.
	Pure Kind = iota
	// Effect functions read or change something outside the script.
	Effect
	// Waits functions are effects that block on the outside world.
	Waits
)

// None stands for no arguments, or no result. A function that is not Pure and has no result gives Lua true, so that
// success differs from failure.
type None struct{}

// Duration is a length of time. Lua gives it as seconds or as text that package duration reads, such as "1h30m", and
// receives it as seconds.
type Duration = time.Duration

// Call is what a host function knows of its caller.
type Call struct {
	Ctx  context.Context
	Host any // Options.Host
}

// Func is a host function. Declare makes one.
type Func struct {
	Name         string
	Kind         Kind
	Doc          string
	Args, Result reflect.Type
	Fallible     bool // documented as returning nil, message, code on failure
	Limit        int  // how often one state may call it; 0 leaves that to the budget of steps

	// run takes a pointer to an Args and returns a pointer to a Result.
	run func(c *Call, args any) (any, error)
}

// Declare describes a host function.
//
// The fields of A are its positional parameters, and structs within them are option tables. A `json:"name"` tag gives
// the name; omitempty or a pointer makes the field optional. A `doc` tag gives its prose and `enum:"a,b"` its choices.
// A `lua` tag, such as `lua:"fun(old: any): any"`, replaces the type that stubs and the reference show.
//
// The first paragraph of doc is the summary, a paragraph that starts with "Returns " describes the result, and the
// others are notes.
func Declare[A, R any](name string, kind Kind, doc string, run func(c *Call, args A) (R, error)) Func {
	return Func{
		Name: name, Kind: kind, Doc: doc, Args: reflect.TypeFor[A](), Result: reflect.TypeFor[R](),
		Fallible: kind != Pure, Limit: [...]int{Pure: 0, Effect: 100_000, Waits: 10_000}[kind],
		run: func(c *Call, args any) (any, error) {
			result, err := run(c, *args.(*A))
			return &result, err
		},
	}
}

// MayFail documents that a Pure function can return nil, message, code, as every other kind can.
func (f Func) MayFail() Func {
	f.Fallible = true
	return f
}

// AtMost replaces the limit that a function has by its kind.
func (f Func) AtMost(calls int) Func {
	f.Limit = calls
	return f
}

// Guarded has check decide each call first. Its error is then the call's.
func (f Func) Guarded(check func(*Call) error) Func {
	run := f.run
	f.run = func(c *Call, args any) (any, error) {
		if err := check(c); err != nil {
			return nil, err
		}
		return run(c, args)
	}
	return f
}

// Around has each call go through wrap, which gets a pointer to the arguments and the function as it was.
func (f Func) Around(wrap func(c *Call, args any, itself Func) (any, error)) Func {
	itself := f
	f.run = func(c *Call, args any) (any, error) { return wrap(c, args, itself) }
	return f
}

// Run calls the function with a pointer to an Args, and returns a pointer to a Result.
func (f Func) Run(c *Call, args any) (any, error) { return f.run(c, args) }

// Class gives a struct a name and prose in the stubs and the reference, whether or not a function mentions it.
type Class struct {
	Name, Doc string
	Type      reflect.Type
}

// DeclareClass describes the struct T as the Lua class bridge.<name>.
func DeclareClass[T any](name, doc string) Class {
	return Class{Name: name, Doc: doc, Type: reflect.TypeFor[T]()}
}

// Module is the table bridge.<Name>.
type Module struct {
	Name, Doc string
	Funcs     []Func
	Classes   []Class
}

// Member is a Func or a Class.
type Member interface{ AddTo(*Module) }

// AddTo puts the function in a module.
func (f Func) AddTo(m *Module) { m.Funcs = append(m.Funcs, f) }

// AddTo has a module describe the class.
func (c Class) AddTo(m *Module) { m.Classes = append(m.Classes, c) }

// API is the content of the global table bridge. Any number of states may share it.
type API struct {
	modules []Module
}

// NewAPI collects modules, whose names must differ.
func NewAPI(modules ...Module) *API {
	return &API{modules: modules}
}

// Modules returns the modules in the order given to NewAPI.
func (a *API) Modules() []Module {
	return a.modules
}

type misuse string

func (m misuse) Error() string { return string(m) }

// Misuse reports a mistake in the script. It raises at the caller's line, after the function's name.
// Any other error of a host function, except a Callback's, reaches Lua as nil, its message and its fault.Code.
func Misuse(format string, args ...any) error {
	return misuse(fmt.Sprintf(format, args...))
}

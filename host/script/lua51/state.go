// Package lua51 is our fork of part of gopher-lua (github.com/yuin/gopher-lua). It replaces two parts with code of our
// own, and imports the rest unchanged: the parser, the values and the virtual machine.
//
// The code generator (compile.go, emit.go, statement.go, expression.go, operator.go) is replaced because gopher-lua's
// miscompiles ordinary Lua: `a, b = b, a` gives both the same value, and some closures and table constructors go wrong too.
//
// The standard library (the *lib.go files, pattern.go, format.go) is replaced because gopher-lua's differs from Lua 5.1
// and cannot be bounded: pcall detaches upvalues, string.format is Go's Sprintf, a slow pattern cannot be stopped, and
// string.rep can take all of the process's memory. The tests compare both parts with the real lua5.1.
//
// It also adds limits (limit.go): a script that takes too many steps, too much memory or too deep a stack ends its own
// state and no other. They contain mistakes, and are no sandbox for hostile code.
//
// The generator writes gopher-lua's instructions and frame.go reads its private fields, so run the tests after any upgrade.
//
// Host functions must call Lua with State.Protected or LState.Call, never LState.PCall, and must wait on
// State.Context: LState.Context is the step counter, which belongs to the state's goroutine.
package lua51

import (
	"context"
	"math/rand/v2"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// Options configure a State. The zero value is usable.
type Options struct {
	Steps  int64            // the budget of the whole state; 0 is about two seconds of CPU
	OnBusy func()           // called once, on the state's goroutine, after a million steps
	Print  func(string)     // receives each line of print, without the line break
	Now    func() time.Time // the clock and time zone of the os library
}

// State is one Lua interpreter with its own globals, for one goroutine at a time. Once it passes a limit, every call fails with that error.
type State struct {
	*lua.LState
	meter   meter
	options Options
	started time.Time
	random  *rand.Rand
	threads []*lua.LState // the root, then one for each protected call in progress
	spare   []*lua.LState // threads whose calls returned: making one costs as much as forty pcalls
}

// NewState returns a state with the base, table, string and math libraries and the time functions of os.
// Its scripts stop when ctx ends.
func NewState(ctx context.Context, o Options) *State {
	if o.Steps <= 0 {
		o.Steps = defaultSteps
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	s := &State{options: o, started: o.Now()}
	s.meter = meter{Context: ctx, state: s, done: ctx.Done(), due: sampleSteps}
	s.LState = newThread(maxProtected, 128)
	s.SetContext(&s.meter)
	s.threads = append(make([]*lua.LState, 0, 4), s.LState)
	s.openLibraries()
	return s
}

// Context returns the context that the state stops with.
func (s *State) Context() context.Context { return s.meter.Context }

// Close releases the state. Closing it again does nothing.
func (s *State) Close() {
	s.spare = nil
	if !s.IsClosed() {
		s.LState.Close()
	}
}

// Aside sets the calls in progress aside, so that another goroutine may call into the state while this one blocks in a
// host function. It must call resume before it goes on.
func (s *State) Aside() (resume func()) {
	threads := s.threads
	s.threads = []*lua.LState{s.LState}
	return func() { s.threads = threads }
}

func stateOf(L *lua.LState) *State { return L.Context().(*meter).state }

func newThread(calls, registers int) *lua.LState {
	thread := lua.NewState(lua.Options{
		SkipOpenLibs: true, MinimizeStackMemory: true, CallStackSize: calls,
		RegistrySize: registers, RegistryGrowStep: 4096, RegistryMaxSize: maxStackValues,
	})
	thread.Panic = func(L *lua.LState) { throw(L.Get(-1)) } // the default writes a line for every tail call ever made
	return thread
}

func (s *State) takeThread() *lua.LState {
	if last := len(s.spare) - 1; last >= 0 {
		thread := s.spare[last]
		s.spare = s.spare[:last]
		return thread
	}
	thread := newThread(maxCalls, 256)
	thread.G, thread.Env = s.G, s.Env
	thread.SetContext(&s.meter)
	return thread
}

// Protected calls fn and returns its results, or an *Error that names the innermost script file and line.
func (s *State) Protected(fn lua.LValue, args ...lua.LValue) ([]lua.LValue, error) {
	results, err := s.protect(fn, args, true)
	if err != nil {
		return nil, err
	}
	return results, nil
}

// protect runs fn on a thread of its own. An error detaches every upvalue of the thread it is raised on, which
// is right only for a thread that ends with the error. Without explain, an ordinary error holds just its value.
func (s *State) protect(fn lua.LValue, args []lua.LValue, explain bool) (results []lua.LValue, err *Error) {
	if len(s.threads) > maxProtected {
		s.stop(limitStack, "stack overflow: more than %d nested protected calls", maxProtected)
	}
	if s.meter.stopped() {
		return nil, s.meter.limit
	}
	thread := s.takeThread()
	s.threads = append(s.threads, thread)
	defer func() {
		if r := recover(); r != nil {
			err = s.failure(r, fn, explain)
			thread.Close()
		} else if results != nil { // not runtime.Goexit
			thread.SetTop(0)
			s.spare = append(s.spare, thread)
			err = s.meter.limit // a host function may have swallowed it
		}
		s.threads = s.threads[:len(s.threads)-1]
	}()
	thread.Push(fn)
	push(thread, args...)
	thread.Call(len(args), lua.MultRet)
	return Arguments(thread, 1), nil
}

// entry is a member of a library. Its value never changes, so every state shares it.
type entry struct {
	name  string
	value lua.LValue
}

func builtin(fn lua.LGFunction) *lua.LFunction { return &lua.LFunction{IsG: true, GFunction: fn} }

func export(name string, fn lua.LGFunction) entry { return entry{name, builtin(fn)} }

func fill(t *lua.LTable, entries []entry) *lua.LTable {
	for _, e := range entries {
		t.RawSetString(e.name, e.value)
	}
	return t
}

func (s *State) openLibraries() {
	open := func(members []entry) *lua.LTable { return fill(s.CreateTable(0, len(members)), members) }
	text := open(stringLibrary)
	fill(s.G.Global, baseLibrary)
	fill(s.G.Global, []entry{
		{"_G", s.G.Global}, {"string", text}, {"table", open(tableLibrary)}, {"math", open(mathLibrary)}, {"os", open(osLibrary)},
	})
	s.SetMetatable(lua.LString(""), fill(open(stringArithmetic), []entry{{"__index", text}}))
}

package lua51

import (
	"context"
	"fmt"
	"reflect"
	"runtime/metrics"
	"time"

	lua "github.com/yuin/gopher-lua"
)

const (
	defaultSteps   = 100_000_000
	busySteps      = 1_000_000
	maxMemory      = 128 << 20
	maxString      = 32 << 20
	maxCalls       = 8000    // nested calls within one protected call
	maxProtected   = 200     // nested protected calls
	maxStackValues = 1 << 18 // registers and arguments within one protected call
	maxResults     = 100_000 // of unpack and string.byte
	maxArray       = 1 << 14 // integer keys from here on are hashed

	sampleSteps  = 64 // few, because a single instruction can allocate a whole list
	bytesPerStep = 32

	callSteps        = 100 // what the cheapest host call takes
	bytesPerCallStep = 4
)

// The values of Error.Limit.
const (
	limitSteps     = "steps"
	limitMemory    = "memory"
	limitStack     = "stack"
	limitCalls     = "calls"
	limitCancelled = "cancelled"
)

// gopher-lua allocates every slot below an integer key that is smaller than this, also in a table keyed by ids.
func init() { lua.MaxArrayIndex = maxArray }

// meter is the context of every thread. The VM calls Done before each instruction, so counting those calls
// measures work without a timer, and waiting is free.
type meter struct {
	context.Context
	state     *State
	done      <-chan struct{}
	steps     int64
	due       int64 // the step of the next sample
	busy      bool
	sampled   time.Time
	allocated uint64 // by the process, when the state was last weighed
	limit     *Error
}

func (m *meter) Done() <-chan struct{} {
	if m.steps++; m.steps >= m.due {
		m.sample()
	}
	return m.done
}

func (m *meter) Err() error {
	if m.limit != nil {
		return m.limit
	}
	return m.Context.Err()
}

// stopped reports whether the state has ended.
func (m *meter) stopped() bool {
	if m.limit == nil && m.Context.Err() != nil {
		m.state.stop(limitCancelled, "script was stopped: %v", context.Cause(m.Context))
	}
	return m.limit != nil
}

func (m *meter) sample() {
	m.due = m.steps + sampleSteps
	options := &m.state.options
	if m.steps > options.Steps {
		m.state.stop(limitSteps, "script ran too long (over %d steps): look for an endless loop or a slow pattern", options.Steps)
		return
	}
	if m.steps >= busySteps && !m.busy && options.OnBusy != nil {
		m.busy = true
		options.OnBusy()
	}
	if m.sampled.IsZero() {
		m.sampled = time.Now()
	} else if time.Since(m.sampled) > time.Millisecond || m.steps%(256*sampleSteps) < sampleSteps { // a test's clock stands still
		m.chargeArguments()
		m.checkMemory()
		m.sampled = time.Now()
	}
}

// chargeArguments bills a call with a huge `...`, which a single instruction copies.
func (m *meter) chargeArguments() {
	if top, ok := frameAt(m.state.threads[len(m.state.threads)-1], 0); ok && top.field("NArgs") > maxRegisters {
		m.steps += 2 * int64(top.field("NArgs"))
	}
}

// checkMemory weighs the state only when the whole process is large enough for it to be over the limit.
func (m *meter) checkMemory() {
	process := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(process)
	held, allocated := process[0].Value.Uint64(), process[1].Value.Uint64()
	if held < maxMemory || allocated-m.allocated < maxMemory/4 {
		return
	}
	if m.state.weigh() > maxMemory {
		m.state.stop(limitMemory, "script holds more than %d MiB: look for a table that keeps growing", maxMemory>>20)
	}
	metrics.Read(process)
	m.allocated = process[1].Value.Uint64()
}

// stop ends the state at the current line. The first reason stays.
func (s *State) stop(limit, format string, args ...any) {
	if s.meter.limit != nil {
		return
	}
	err := &Error{Limit: limit, Message: fmt.Sprintf(format, args...)}
	s.locate(err)
	done := make(chan struct{})
	close(done)
	s.meter.limit, s.meter.done = err, done
}

// abort ends the state from inside a library function.
func abort(L *lua.LState, limit, format string, args ...any) {
	s := stateOf(L)
	s.stop(limit, format, args...)
	Raise(L, s.meter.limit)
}

// charge bills work that a library function does.
func charge(L *lua.LState, steps int) {
	m := L.Context().(*meter)
	if m.steps += int64(steps); m.steps >= m.due {
		if m.sample(); m.stopped() {
			Raise(L, m.limit)
		}
	}
}

// ChargeCall bills a call of a host function, by the size of the strings that it took and gave.
func ChargeCall(L *lua.LState, results []lua.LValue) {
	size := 0
	for _, value := range append(Arguments(L, 1), results...) {
		if text, ok := value.(lua.LString); ok {
			size += len(text)
		}
	}
	charge(L, callSteps+size/bytesPerCallStep)
}

// Exceed ends the state for a limit that the host keeps. No pcall can catch that.
func Exceed(L *lua.LState, format string, args ...any) { abort(L, limitCalls, format, args...) }

// Lend makes work free once it is done: calling takeBack resets the count of steps to what it is now.
func (s *State) Lend() (takeBack func()) {
	steps := s.meter.steps
	return func() { s.meter.steps, s.meter.due = steps, steps+sampleSteps }
}

// checkSize refuses a string that is too long.
func checkSize(L *lua.LState, size int) {
	if size > maxString {
		abort(L, limitMemory, "string is longer than %d MiB", maxString>>20)
	}
}

// reserve bills a string that is about to be made.
func reserve(L *lua.LState, size int) {
	checkSize(L, size)
	charge(L, size/bytesPerStep)
}

// scale estimates the bytes that Lua values hold. What userdata points to is the host's, and is not counted.
type scale struct {
	bytes   int
	seen    map[uintptr]bool
	pending []lua.LValue
}

// weigh estimates what the state can reach, and gives up once that is over the limit.
func (s *State) weigh() int {
	w := scale{seen: map[uintptr]bool{}}
	w.add(s.G.Global)
	w.add(s.G.Registry)
	for _, thread := range s.threads {
		if top, ok := frameAt(thread, 0); ok {
			w.bytes += top.field("Idx") * 1024 // a call through Go also takes Go stack
			for r := -top.field("LocalBase"); top.holds(r); r++ {
				w.add(top.register(r))
			}
		}
	}
	for len(w.pending) > 0 && w.bytes <= maxMemory {
		last := len(w.pending) - 1
		v := w.pending[last]
		w.pending = w.pending[:last]
		w.open(v)
	}
	return w.bytes
}

func (w *scale) first(v lua.LValue) bool {
	address := reflect.ValueOf(v).Pointer()
	seen := w.seen[address]
	w.seen[address] = true
	return !seen
}

func (w *scale) add(v lua.LValue) {
	switch value := v.(type) {
	case lua.LNumber:
		w.bytes += 8
	case lua.LString:
		if len(value) < 64 || w.first(v) {
			w.bytes += 16 + len(value)
		}
	case *lua.LTable, *lua.LFunction, *lua.LUserData:
		if w.first(v) {
			w.bytes += 112
			w.pending = append(w.pending, v)
		}
	}
}

func (w *scale) open(v lua.LValue) {
	switch v := v.(type) {
	case *lua.LTable:
		w.bytes += 16 * listPart(v).Cap()
		if keys := keysEverSet(v); keys > 0 {
			w.bytes += 512 + 112*keys
		}
		w.add(v.Metatable)
		v.ForEach(func(key, value lua.LValue) {
			if key.Type() != lua.LTNumber {
				w.add(key)
			}
			w.add(value)
		})
	case *lua.LFunction:
		if !v.IsG {
			w.add(v.Env)
		}
		for _, upvalue := range v.Upvalues {
			if upvalue != nil {
				w.bytes += 56
				w.add(upvalue.Value())
			}
		}
	}
}

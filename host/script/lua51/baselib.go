package lua51

import (
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// The iterators of pairs and ipairs.
var next, nextItem = builtin(baseNext), builtin(baseNextItem)

var baseLibrary = []entry{
	{"_VERSION", lua.LString(lua.LuaVersion)},
	{"next", next},
	export("pairs", func(L *lua.LState) int { return push(L, next, tableArg(L, 1), lua.LNil) }),
	export("ipairs", func(L *lua.LState) int { return push(L, nextItem, tableArg(L, 1), lua.LNumber(0)) }),
	export("type", func(L *lua.LState) int { return pushString(L, anyArg(L, 1).Type().String()) }),
	export("tostring", func(L *lua.LState) int { return push(L, display(L, anyArg(L, 1))) }),
	export("rawget", func(L *lua.LState) int { return push(L, tableArg(L, 1).RawGet(anyArg(L, 2))) }),
	export("rawequal", func(L *lua.LState) int { return push(L, lua.LBool(anyArg(L, 1) == anyArg(L, 2))) }),
	export("rawset", baseRawset),
	export("assert", baseAssert),
	export("collectgarbage", baseCollectGarbage),
	export("error", baseError),
	export("getfenv", baseGetfenv),
	export("setfenv", baseSetfenv),
	export("getmetatable", func(L *lua.LState) int { return push(L, L.GetMetatable(anyArg(L, 1))) }),
	export("setmetatable", baseSetMetatable),
	export("load", baseLoad),
	export("loadstring", baseLoadString),
	export("pcall", basePcall),
	export("xpcall", baseXpcall),
	export("print", basePrint),
	export("select", baseSelect),
	export("tonumber", baseToNumber),
	export("unpack", baseUnpack),
}

// Entries returns the table to walk in place of t. A proxy names the table behind it as __entries in its metatable.
func Entries(t *lua.LTable) *lua.LTable {
	if metatable, ok := t.Metatable.(*lua.LTable); ok {
		if behind, ok := metatable.RawGetString("__entries").(*lua.LTable); ok {
			return behind
		}
	}
	return t
}

func baseNext(L *lua.LState) int {
	t, key := Entries(tableArg(L, 1)), L.Get(2)
	// LTable.Next skips a key when the list has been shortened during the traversal.
	if n, ok := key.(lua.LNumber); ok && n >= 1 && n < maxArray && n == lua.LNumber(int(n)) && t.RawGet(key) == lua.LNil {
		if size := listPart(t).Len(); size == 0 {
			key = lua.LNil
		} else {
			key = min(n, lua.LNumber(size))
		}
	}
	key, value := t.Next(key)
	if key == lua.LNil {
		return push(L, lua.LNil)
	}
	return push(L, key, value)
}

func baseNextItem(L *lua.LState) int {
	var i lua.LValue = lua.LNumber(intArg(L, 2) + 1)
	if v := tableArg(L, 1).RawGet(i); v != lua.LNil {
		return push(L, i, v)
	}
	return 0
}

func baseRawset(L *lua.LState) int {
	L.RawSet(tableArg(L, 1), anyArg(L, 2), anyArg(L, 3))
	return push(L, L.Get(1))
}

func baseAssert(L *lua.LState) int {
	if lua.LVAsBool(anyArg(L, 1)) {
		return L.GetTop()
	}
	if message := L.Get(2); message != lua.LNil && !lua.LVCanConvToString(message) {
		throw(message)
	}
	fail(L, "%s", optional(L, 2, stringArg, "assertion failed!"))
	return 0
}

// baseCollectGarbage leaves collection to Go: one script must not pause the whole process.
func baseCollectGarbage(L *lua.LState) int {
	if optional(L, 1, stringArg, "collect") != "count" {
		return pushNumber(L, 0)
	}
	size := stateOf(L).weigh()
	charge(L, size/bytesPerStep)
	return pushNumber(L, float64(size)/1024)
}

// caller returns the call at a level as Lua counts them, where 1 called the running function.
// A call that a tail call has replaced has a level but no frame.
func caller(L *lua.LState, level int) (frame, bool) {
	for f := range stateOf(L).frames() {
		if level == 0 {
			return f, true
		}
		if level -= 1 + f.field("TailCall"); level < 0 {
			break
		}
	}
	return frame{}, false
}

func baseError(L *lua.LState) int {
	value, level := L.Get(1), optional(L, 2, intArg, 1)
	if text, ok := toString(value); ok && level > 0 {
		f, _ := caller(L, level)
		reserve(L, len(text))
		value = lua.LString(f.prefix() + text)
	}
	throw(value)
	return 0
}

// scopeArg returns the function that the first argument of getfenv or setfenv means.
func scopeArg(L *lua.LState) *lua.LFunction {
	if fn, ok := L.Get(1).(*lua.LFunction); ok {
		return fn
	}
	f, ok := caller(L, optional(L, 1, intArg, 1))
	if !ok {
		failArg(L, 1, "invalid level")
	}
	return f.function
}

func baseGetfenv(L *lua.LState) int {
	if fn := scopeArg(L); !fn.IsG {
		return push(L, fn.Env)
	}
	return push(L, L.Env)
}

func baseSetfenv(L *lua.LState) int {
	env, fn := tableArg(L, 2), scopeArg(L)
	if fn.IsG {
		fail(L, "'setfenv' cannot change environment of given object")
	}
	fn.Env = env
	return push(L, fn)
}

func baseSetMetatable(L *lua.LState) int {
	t, metatable := tableArg(L, 1), L.Get(2)
	if L.GetTop() < 2 || metatable != lua.LNil && metatable.Type() != lua.LTTable {
		failArg(L, 2, "nil or table expected")
	}
	if L.GetMetaField(t, "__metatable") != lua.LNil {
		fail(L, "cannot change a protected metatable")
	}
	t.Metatable = metatable
	return push(L, t)
}

func baseLoadString(L *lua.LState) int {
	source := stringArg(L, 1)
	return load(L, source, optional(L, 2, stringArg, source))
}

func baseLoad(L *lua.LState) int {
	reader, source := functionArg(L, 1), buffer{L: L}
	for {
		results, err := try(L, reader, nil)
		if err != nil {
			return push(L, lua.LNil, err.value)
		}
		piece, ok := toString(append(results, lua.LNil)[0])
		if !ok && len(results) > 0 && results[0] != lua.LNil {
			return push(L, lua.LNil, lua.LString("reader function must return a string"))
		}
		if piece == "" {
			return load(L, source.text.String(), optional(L, 2, stringArg, "=(load)"))
		}
		source.add(piece)
	}
}

func load(L *lua.LState, source, name string) int {
	const shown = 43
	if strings.HasPrefix(name, "=") || strings.HasPrefix(name, "@") {
		name = name[1:]
	} else {
		line, _, _ := strings.Cut(name[:min(len(name), shown)], "\n")
		if line != name {
			line += "..."
		}
		name = `[string "` + line + `"]`
	}
	charge(L, 3000+10*min(len(source), maxSource))
	proto, err := compile(name, []byte(source), nil)
	if err != nil {
		return push(L, lua.LNil, lua.LString(err.Error()))
	}
	return push(L, L.NewFunctionFromProto(proto))
}

// try is a protected call on a script's behalf, which a limit passes through.
func try(L *lua.LState, fn lua.LValue, args []lua.LValue) ([]lua.LValue, *Error) {
	results, err := stateOf(L).protect(fn, args, false)
	if err != nil {
		if err.Limit != "" {
			Raise(L, err)
		}
		charge(L, 1000) // the failed thread has to be replaced
	}
	return results, err
}

func basePcall(L *lua.LState) int {
	results, err := try(L, anyArg(L, 1), Arguments(L, 2))
	if err != nil {
		return push(L, lua.LFalse, err.value)
	}
	return push(L, lua.LTrue) + push(L, results...)
}

func baseXpcall(L *lua.LState) int {
	handler := anyArg(L, 2)
	results, err := try(L, L.Get(1), nil)
	if err == nil {
		return push(L, lua.LTrue) + push(L, results...)
	}
	if results, err = try(L, handler, []lua.LValue{err.value}); err != nil {
		return push(L, lua.LFalse, lua.LString("error in error handling"))
	}
	return push(L, lua.LFalse, append(results, lua.LNil)[0])
}

func basePrint(L *lua.LState) int {
	line := buffer{L: L}
	for i, v := range Arguments(L, 1) {
		text, ok := toString(display(L, v))
		if !ok {
			fail(L, "'tostring' must return a string to 'print'")
		}
		if i > 0 {
			line.add("\t")
		}
		line.add(text)
	}
	charge(L, 1000) // so that an endless loop writes thousands of lines rather than millions
	if write := stateOf(L).options.Print; write != nil {
		write(line.text.String())
	}
	return 0
}

func baseSelect(L *lua.LState) int {
	count := L.GetTop() - 1
	charge(L, count/4)
	if L.Get(1) == lua.LString("#") {
		return pushNumber(L, count)
	}
	n := intArg(L, 1)
	if n < 0 {
		n += count + 1
	}
	if n < 1 {
		failArg(L, 1, "index out of range")
	}
	return max(count-n+1, 0)
}

func baseToNumber(L *lua.LState) int {
	base := optional(L, 2, intArg, 10)
	if base < 2 || base > 36 {
		failArg(L, 2, "base out of range")
	}
	if text, ok := L.Get(1).(lua.LString); ok {
		charge(L, len(text)/4)
	}
	if base == 10 {
		if n, ok := toNumber(anyArg(L, 1)); ok {
			return pushNumber(L, n)
		}
		return push(L, lua.LNil)
	}
	digits := strings.TrimPrefix(strings.Trim(stringArg(L, 1), spaces), "+")
	if base == 16 {
		digits = strings.TrimPrefix(strings.ToLower(digits), "0x")
	}
	if n, err := strconv.ParseUint(digits, base, 64); err == nil {
		return pushNumber(L, float64(n))
	}
	return push(L, lua.LNil)
}

func baseUnpack(L *lua.LState) int {
	t := tableArg(L, 1)
	return pushRange(L, optional(L, 2, intArg, 1), optional(L, 3, intArg, listLength(L, t)), func(i int) lua.LValue {
		return item(t, i)
	})
}

package lua51

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// arithmeticSigns is in the order of the opcodes from OP_ADD.
const arithmeticSigns = "+-*/%^"

// Compiled code calls these in place of an instruction.
var concatOperator, lengthOperator, forOperator = builtin(concat), builtin(length), builtin(forBounds)

// concat joins its arguments from the right, as `..` does.
func concat(L *lua.LState) int {
	for top := L.GetTop(); top > 1; top = L.GetTop() {
		first, size := top+1, 0
		for ; first > 1 && lua.LVCanConvToString(L.Get(first-1)); first-- {
			size += len(stringArg(L, first-1))
		}
		if first >= top {
			concatByMetamethod(L, top-1)
			continue
		}
		reserve(L, size)
		charge(L, 4*(top-first+1))
		var joined strings.Builder
		joined.Grow(size)
		for i := first; i <= top; i++ {
			joined.WriteString(stringArg(L, i))
		}
		L.SetTop(first - 1)
		L.Push(lua.LString(joined.String()))
	}
	return 1
}

// concatByMetamethod replaces the last two arguments, from left, with their concatenation.
func concatByMetamethod(L *lua.LState, left int) {
	a, b := L.Get(left), L.Get(left+1)
	method := L.GetMetaField(a, "__concat")
	if method == lua.LNil {
		method = L.GetMetaField(b, "__concat")
	}
	if method == lua.LNil {
		culprit := left + bit(lua.LVCanConvToString(a))
		failOperand(L, "concatenate", culprit, L.Get(culprit))
	}
	L.Insert(method, left)
	L.Call(2, 1)
}

// length is the # operator, which in Lua 5.1 asks no table for __len.
func length(L *lua.LState) int {
	switch v := L.Get(1).(type) {
	case lua.LString:
		return pushNumber(L, len(v))
	case *lua.LTable:
		return pushNumber(L, listLength(L, v))
	}
	method := L.GetMetaField(L.Get(1), "__len")
	if method == lua.LNil {
		failOperand(L, "get length of", 1, L.Get(1))
	}
	L.Insert(method, 1)
	L.Call(1, 1)
	return 1
}

// forBounds converts the start, limit and step of a loop to numbers; the VM accepts no strings.
func forBounds(L *lua.LState) int {
	for i, name := range [...]string{"initial value", "limit", "step"} {
		if v := L.Get(i + 1); v.Type() != lua.LTNumber {
			n, ok := toNumber(v)
			if !ok {
				fail(L, "'for' %s must be a number", name)
			}
			L.Replace(i+1, lua.LNumber(n))
		}
	}
	return 3
}

// stringArithmetic holds the metamethods of strings, which forestall the VM's reading of "010" as octal.
var stringArithmetic = []entry{
	arithmetic("__add", func(a, b float64) float64 { return a + b }),
	arithmetic("__sub", func(a, b float64) float64 { return a - b }),
	arithmetic("__mul", func(a, b float64) float64 { return a * b }),
	arithmetic("__div", func(a, b float64) float64 { return a / b }),
	arithmetic("__mod", func(a, b float64) float64 { return a - math.Floor(a/b)*b }),
	arithmetic("__pow", math.Pow),
	arithmetic("__unm", func(a, _ float64) float64 { return -a }),
}

func arithmetic(event string, op func(a, b float64) float64) entry {
	return export(event, func(L *lua.LState) int {
		a, leftOK := toNumber(L.Get(1))
		b, rightOK := toNumber(L.Get(min(2, L.GetTop())))
		if leftOK && rightOK {
			return pushNumber(L, op(a, b))
		}
		if other := L.GetMetaField(L.Get(2), event); other != lua.LNil && L.Get(2).Type() != lua.LTString {
			L.Insert(other, 1)
			L.Call(2, 1)
			return 1
		}
		failOperand(L, "perform arithmetic on", bit(leftOK), L.Get(1+bit(leftOK)))
		return 0
	})
}

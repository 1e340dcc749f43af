package lua51

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxExact = 1 << 53
	spaces   = " \t\n\v\f\r"
)

// formatNumber is C's %.14g, except that whole numbers such as chat ids keep every digit.
func formatNumber(n float64) string {
	switch {
	case math.IsNaN(n):
		return "nan"
	case math.IsInf(n, 1):
		return "inf"
	case math.IsInf(n, -1):
		return "-inf"
	case n != 0 && n == math.Trunc(n) && math.Abs(n) <= maxExact:
		return strconv.FormatInt(int64(n), 10)
	}
	return strconv.FormatFloat(n, 'g', 14, 64)
}

// parseNumber reads a decimal or hexadecimal numeral. The words "inf" and "nan" are not numerals.
func parseNumber(text string) (float64, bool) {
	text = strings.Trim(text, spaces)
	if strings.ContainsAny(text, "_nN") {
		return 0, false
	}
	if strings.ContainsAny(text, "xX") && !strings.ContainsAny(text, "pP") {
		text += "p0"
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil || errors.Is(err, strconv.ErrRange)
}

func toNumber(v lua.LValue) (float64, bool) {
	if text, ok := v.(lua.LString); ok {
		return parseNumber(string(text))
	}
	n, ok := v.(lua.LNumber)
	return float64(n), ok
}

func toString(v lua.LValue) (string, bool) {
	if n, ok := v.(lua.LNumber); ok {
		return formatNumber(float64(n)), true
	}
	text, ok := v.(lua.LString)
	return string(text), ok
}

// display is tostring.
func display(L *lua.LState, v lua.LValue) lua.LValue {
	if n, ok := v.(lua.LNumber); ok {
		return lua.LString(formatNumber(float64(n)))
	}
	return L.ToStringMeta(v)
}

func failArg(L *lua.LState, n int, problem string) {
	caller, _ := frameAt(L, 1)
	n -= bit(strings.HasPrefix(caller.note(1), "method"))
	fail(L, "bad argument #%d to '%s' (%s)", n, cmp.Or(caller.note(0), "?"), problem)
}

func failType(L *lua.LState, n int, want string) {
	got := "no value"
	if n <= L.GetTop() {
		got = L.Get(n).Type().String()
	}
	failArg(L, n, fmt.Sprintf("%s expected, got %s", want, got))
}

func anyArg(L *lua.LState, n int) lua.LValue {
	if n > L.GetTop() {
		failArg(L, n, "value expected")
	}
	return L.Get(n)
}

func stringArg(L *lua.LState, n int) string {
	text, ok := toString(L.Get(n))
	if !ok {
		failType(L, n, "string")
	}
	return text
}

func numberArg(L *lua.LState, n int) float64 {
	number, ok := toNumber(L.Get(n))
	if !ok {
		failType(L, n, "number")
	}
	return number
}

// intArg truncates a number, and clamps it so that sums of two cannot overflow.
func intArg(L *lua.LState, n int) int {
	const bound = min(maxExact, math.MaxInt/4)
	number := numberArg(L, n)
	if math.IsNaN(number) {
		return 0
	}
	return int(min(max(number, -bound), bound))
}

func tableArg(L *lua.LState, n int) *lua.LTable {
	t, ok := L.Get(n).(*lua.LTable)
	if !ok {
		failType(L, n, "table")
	}
	return t
}

func functionArg(L *lua.LState, n int) *lua.LFunction {
	fn, ok := L.Get(n).(*lua.LFunction)
	if !ok {
		failType(L, n, "function")
	}
	return fn
}

func optional[T any](L *lua.LState, n int, arg func(*lua.LState, int) T, fallback T) T {
	if L.Get(n) == lua.LNil {
		return fallback
	}
	return arg(L, n)
}

// Arguments returns the values on the stack from first up.
func Arguments(L *lua.LState, first int) []lua.LValue {
	values := make([]lua.LValue, max(L.GetTop()-first+1, 0))
	for i := range values {
		values[i] = L.Get(first + i)
	}
	return values
}

func push(L *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		L.Push(v)
	}
	return len(values)
}

func pushNumber[N int | int64 | float64](L *lua.LState, n N) int { return push(L, lua.LNumber(n)) }

func pushString(L *lua.LState, text string) int { return push(L, lua.LString(text)) }

// pushRange returns the values first to last of a sequence.
func pushRange(L *lua.LState, first, last int, at func(int) lua.LValue) int {
	n := max(last-first+1, 0)
	if n > maxResults {
		fail(L, "too many results to unpack")
	}
	charge(L, n)
	top := L.GetTop()
	L.SetTop(top + n) // grows the stack once
	for i := range n {
		L.Replace(top+1+i, at(first+i))
	}
	return n
}

// buffer builds a string within the limits of its state.
type buffer struct {
	L    *lua.LState
	text strings.Builder
}

func (b *buffer) add(piece string) {
	checkSize(b.L, b.text.Len()+len(piece))
	charge(b.L, 1+len(piece)/bytesPerStep)
	b.text.WriteString(piece)
}

func (b *buffer) push() int { return pushString(b.L, b.text.String()) }

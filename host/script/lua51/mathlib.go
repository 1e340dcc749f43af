package lua51

import (
	"math"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"
)

var mathLibrary = []entry{
	{"huge", lua.LNumber(math.Inf(1))}, {"pi", lua.LNumber(math.Pi)},
	unary("abs", math.Abs), unary("ceil", math.Ceil), unary("floor", math.Floor), unary("sqrt", math.Sqrt),
	unary("sin", math.Sin), unary("cos", math.Cos), unary("tan", math.Tan),
	unary("asin", math.Asin), unary("acos", math.Acos), unary("atan", math.Atan),
	unary("sinh", math.Sinh), unary("cosh", math.Cosh), unary("tanh", math.Tanh),
	unary("exp", math.Exp), unary("log", math.Log), unary("log10", log10),
	unary("deg", func(r float64) float64 { return r / (math.Pi / 180) }),
	unary("rad", func(d float64) float64 { return d * (math.Pi / 180) }),
	binary("atan2", math.Atan2), binary("fmod", math.Mod), binary("pow", math.Pow),
	extreme("max", func(a, b float64) bool { return a > b }),
	extreme("min", func(a, b float64) bool { return a < b }),
	export("ldexp", func(L *lua.LState) int { return pushNumber(L, math.Ldexp(numberArg(L, 1), intArg(L, 2))) }),
	export("frexp", func(L *lua.LState) int {
		fraction, exponent := math.Frexp(numberArg(L, 1))
		return pushNumber(L, fraction) + pushNumber(L, exponent)
	}),
	export("modf", mathModf),
	export("random", mathRandom),
	export("randomseed", func(L *lua.LState) int {
		stateOf(L).random = rand.New(rand.NewPCG(uint64(intArg(L, 1)), 0))
		return 0
	}),
}

func unary(name string, f func(float64) float64) entry {
	return export(name, func(L *lua.LState) int { return pushNumber(L, f(numberArg(L, 1))) })
}

func binary(name string, f func(a, b float64) float64) entry {
	return export(name, func(L *lua.LState) int { return pushNumber(L, f(numberArg(L, 1), numberArg(L, 2))) })
}

func extreme(name string, beats func(a, b float64) bool) entry {
	return export(name, func(L *lua.LState) int {
		best := numberArg(L, 1)
		for i := 2; i <= L.GetTop(); i++ {
			if n := numberArg(L, i); beats(n, best) {
				best = n
			}
		}
		return pushNumber(L, best)
	})
}

// log10 is exact for powers of ten, which scripts rely on to count digits. Go's gives 2.9999999999999996 for 1000.
func log10(x float64) float64 {
	n := math.Log10(x)
	if whole := math.Round(n); math.Abs(whole) < 300 && math.Pow10(int(whole)) == x {
		return whole
	}
	return n
}

func mathModf(L *lua.LState) int {
	whole, fraction := math.Modf(numberArg(L, 1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return pushNumber(L, whole) + pushNumber(L, fraction)
}

// mathRandom seeds itself, or else every event would draw the same numbers.
func mathRandom(L *lua.LState) int {
	s := stateOf(L)
	if s.random == nil {
		s.random = rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	}
	low := 1
	switch L.GetTop() {
	case 0:
		return pushNumber(L, s.random.Float64())
	case 1:
	case 2:
		low = intArg(L, 1)
	default:
		fail(L, "wrong number of arguments")
	}
	high := intArg(L, L.GetTop())
	if low > high {
		failArg(L, L.GetTop(), "interval is empty")
	}
	return pushNumber(L, low+s.random.IntN(high-low+1))
}

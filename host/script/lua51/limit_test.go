package lua51

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	lua "github.com/yuin/gopher-lua"
)

func TestRunawayScriptsEnd(t *testing.T) {
	for _, c := range []struct{ name, limit, source string }{
		{"loop", "steps", `while true do end`},
		{"loop in pcall", "steps", `while true do pcall(function() while true do end end) end`},
		{"loop in xpcall", "steps", `return xpcall(function() repeat until false end, print)`},
		{"loop in a handler", "steps", `return xpcall(error, function() repeat until false end)`},
		{"loop swallowed by the host", "steps", `return swallow(function() while true do end end)`},
		{"loop in a comparison", "steps", `table.sort({1, 2}, function() while true do end end)`},
		{"loop in a reader", "steps", `load(function() return " " end)`},
		{"tail calls", "steps", `local function f() return f() end f()`},
		{"tail calls with growing arguments", "steps", `local function f(...) return f(1, ...) end f()`},
		{"lazy pattern", "steps", `("a"):rep(100):find((".-"):rep(8) .. "b")`},
		{"greedy pattern", "steps", `pcall(string.gsub, ("a"):rep(100), ("a*"):rep(8) .. "b", "")`},
		{"balanced pattern", "steps", `for _ in ("("):rep(1e5):gmatch("%b()") do end`},
		{"insert far below", "steps", `table.insert({}, -2^50, 1)`},
		{"recursion", "stack", `local function f() return 1 + f() end pcall(f)`},
		{"recursion by pcall", "stack", `local function f() pcall(f) end f()`},
		{"recursion by the host", "stack", `local function f() each(f) end f()`},
		{"recursion by __index", "stack", `return setmetatable({}, {__index = function(t, k) return t[k] end}).x`},
		{"recursion by gsub", "stack", `local function f() ("a"):gsub("a", f) end f()`},
		{"growing arguments", "stack", `local function f(...) return 1 + f(1, ...) end f()`},
		{"doubling", "memory", `local s = "x" while true do s = s .. s end`},
		{"rep", "memory", `pcall(string.rep, "x", 2^33)`},
		{"table.concat", "memory", `local s = ("x"):rep(2e7) table.concat({s, s})`},
		{"gsub", "memory", `("x"):rep(1e4):gsub(".", ("y"):rep(1e4))`},
		{"format", "memory", `local s = ("x"):rep(2e7) s = ("%s%s"):format(s, s)`},
		{"long list", "memory", `local t = {} for i = 1, 1e9 do t[i] = ("x"):rep(2000) end`},
		{"table of strings", "memory", `local t = {} while true do t[#t + 1] = ("x"):rep(1e5) end`},
		{"table of tables", "memory", `t = {} while true do t[#t + 1] = {n = #t} end`},
		{"sparse lists", "memory", `local t = {} while true do t = {t, [16000] = 1} end`},
		{"chain of closures", "memory", `local f while true do local g, s = f, ("x"):rep(1e5) f = function() return g, s end end`},
	} {
		t.Run(c.name, func(t *testing.T) {
			var o Options
			if c.limit == "steps" {
				o.Steps = 100_000
			}
			s := hostState(t, o)
			_, err := eval(t, s, "\n"+c.source)
			if e := scriptError(t, err); e.Limit != c.limit || e.File != "t.lua" || e.Line != 2 || strings.Count(e.Trace, "\n") > maxTraceLines {
				t.Errorf("got %+v", *e)
			}
			if _, again := eval(t, s, "return 1"); !errors.Is(again, err) {
				t.Errorf("the state went on: %v", again)
			}
		})
	}
}

func TestAnotherStatesMemoryIsNotCharged(t *testing.T) {
	hoarder := newState(t, Options{})
	_, err := eval(t, hoarder, `t = {} while true do t[#t + 1] = ("x"):rep(1e6) end`)
	if scriptError(t, err).Limit != "memory" {
		t.Fatal(err)
	}
	expect(t, newState(t, Options{}), `
		local s, copies = ("x"):rep(1e6), {}
		for i = 1, 200 do copies[i] = s; local garbage = s .. i end
		return #copies`, "200")
}

func TestBusyStateLetsOthersRunAndCanBeCancelled(t *testing.T) {
	for _, source := range []string{`while true do pcall(function() while true do end end) end`, `("a"):rep(200):find((".-"):rep(9) .. "b")`} {
		ctx, cancel := context.WithCancel(t.Context())
		busy, ended := make(chan struct{}), make(chan error)
		s := NewState(ctx, Options{Steps: 1 << 60, OnBusy: func() { close(busy) }})
		go func() {
			_, err := eval(t, s, "\n"+source)
			ended <- err
		}()
		<-busy
		expect(t, newState(t, Options{}), "return 1 + 1", "2")
		cancel()
		if e := scriptError(t, <-ended); e.Limit != "cancelled" || e.Line != 2 {
			t.Errorf("got %+v", *e)
		}
		s.Close()
	}
}

func TestWaitingCostsNoSteps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newState(t, Options{Steps: 1000, OnBusy: func() { t.Error("busy") }})
		s.Register("wait", func(*lua.LState) int {
			select {
			case <-time.After(time.Hour):
			case <-s.Context().Done():
			}
			return 0
		})
		expect(t, s, "for _ = 1, 100 do wait() end return os.clock() / 3600", "100")
	})
}

// The budget stands in for a clock: quadratic work on these sizes would pass it many times over.
func TestOrdinaryPatternsAreLinear(t *testing.T) {
	for source, want := range map[string]string{
		`return #("a" .. (" "):rep(1e5) .. "b"):match("^%s*(.-)%s*$")`:                     "100002",
		`return select(2, ("the "):rep(5e4):gsub("%s+", "_"))`:                             "50000",
		`return #("x"):rep(2e6):match("(.*)")`:                                             "2000000",
		`local n = 0 for _ in ("a\n"):rep(5e4):gmatch("[^\n]+") do n = n + 1 end return n`: "50000",
	} {
		expect(t, newState(t, Options{Steps: 2_000_000}), source, want)
	}
}

func BenchmarkDefaultBudget(b *testing.B) {
	for name, source := range map[string]string{
		"loop":    `local n = 0 while true do n = n + 1 end`,
		"calls":   `local t = {} while true do t.x = tostring(#t) .. "x" end`,
		"pattern": `("a"):rep(200):find((".-"):rep(9) .. "b")`,
		"errors":  `while true do pcall(error) end`,
		"append":  `local s = "" while true do s = s .. "x" end`,
		"table":   `local t = {} while true do t[#t + 1] = {n = 1} end`,
		"numbers": `local t = {} while true do t[#t + 1] = 1 end`,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := eval(b, newState(b, Options{}), source); err == nil {
					b.Fatal("no limit")
				}
			}
		})
	}
}

func TestLargeKeysAreCheapAndLongListsWork(t *testing.T) {
	_, err := eval(t, hostState(t, Options{}), `
		local ids = {[604800] = 1, [48211] = 2}
		assert(collectgarbage("count") < 100 and #ids == 0, "sparse")
		local t = {}
		for i = 1, 40000 do
			t[#t + 1] = i
			assert(#t == i, "length")
		end
		table.insert(t, 1, 0)
		assert(table.remove(t, 2) == 1 and #t == 40000 and t[40000] == 40000, "shift")
		table.sort(t, function(a, b) return a > b end)
		assert(t[1] == 40000 and t[40000] == 0 and select("#", unpack(t)) == 40000, "sort")
		local walked = 0
		for k in pairs(t) do
			walked = walked + 1
			assert(k == walked, "order")
		end
		assert(walked == 40000 and table.concat(t, ",", 39998) == "3,2,0", "walk")
		for i = 40000, 1, -1 do assert(#t == i and table.remove(t), "remove") end
		assert(next(t) == nil, "empty")`)
	if err != nil {
		t.Fatal(err)
	}
}

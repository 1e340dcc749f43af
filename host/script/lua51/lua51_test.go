package lua51

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	lua "github.com/yuin/gopher-lua"
	"go.uber.org/goleak"
	"golang.org/x/text/encoding/unicode"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newState(t testing.TB, o Options) *State {
	s := NewState(t.Context(), o)
	t.Cleanup(s.Close)
	return s
}

func mustCompile(t testing.TB, source string) *lua.FunctionProto {
	t.Helper()
	proto, err := Compile("t.lua", []byte(source), nil)
	if err != nil {
		t.Fatal(err)
	}
	return proto
}

// eval runs source as t.lua and returns its results, separated by spaces.
func eval(t testing.TB, s *State, source string) (string, error) {
	t.Helper()
	results, err := s.Protected(s.NewFunctionFromProto(mustCompile(t, source)))
	words := make([]string, len(results))
	for i, v := range results {
		words[i] = display(s.LState, v).String()
	}
	return strings.Join(words, " "), err
}

func expect(t *testing.T, s *State, source, want string) {
	t.Helper()
	if got, err := eval(t, s, source); err != nil || got != want {
		t.Errorf("%s\ngot %q, %v\nwant %q", source, got, err, want)
	}
}

func scriptError(t *testing.T, err error) *Error {
	t.Helper()
	var e *Error
	if !errors.As(err, &e) {
		t.Fatalf("got %v, want an *Error", err)
	}
	return e
}

func TestDeliberateDifferences(t *testing.T) {
	for source, want := range map[string]string{
		`return -1001234567890123, 2^53, 1e15 .. "", 2^54`:                                        "-1001234567890123 9007199254740992 1000000000000000 1.8014398509482e+16",
		`return ("%s %s"):format(nil, setmetatable({}, {__tostring = type}))`:                     "nil table",
		`local e = {} return select(2, pcall(assert, false, e)) == e`:                             "true",
		`return tonumber("nan"), tonumber("inf"), tonumber("Infinity"), 0/0`:                      "nil nil nil nan",
		`local t = {} for i = 1, 1e5 do t[i] = i end return select("#", unpack(t))`:               "100000",
		`return ("a\0b"):find("[\0]"), #("%s"):format("a\0b")`:                                    "2 3",
		`return (pcall(string.format, "%d", 1/0))`:                                                "false",
		`return io, package, require, coroutine, debug, dofile, loadfile, module`:                 "nil nil nil nil nil nil nil nil",
		`local k = {} for n in pairs(os) do k[#k + 1] = n end return unpack(k)`:                   "clock date difftime time",
		`local t = {} t[6e7] = 1 return collectgarbage("count") < 100, #t, t[6e7]`:                "true 0 1",
		`math.randomseed(7) local a = math.random() math.randomseed(7) return a == math.random()`: "true",
	} {
		expect(t, newState(t, Options{}), source, want)
	}
}

func TestStatesShareNothing(t *testing.T) {
	const meddle = `string.upper, math.pi, table.extra = nil, 3, 1
		getmetatable("").__add = nil
		pcall(setfenv, print, {})
		return string.upper, math.pi, getmetatable(os), ("a"):rep(2)`
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { expect(t, newState(t, Options{}), meddle, "nil 3 nil aa") })
	}
	wg.Wait()
	expect(t, newState(t, Options{}), `return ("a"):upper(), math.pi > 3, table.extra, "010" + 0`, "A true nil 10")
}

func TestClock(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Skip(err)
	}
	clock := time.Date(2024, 10, 27, 0, 30, 0, 0, time.UTC).In(zone) // the first of two 02:30s
	s := newState(t, Options{Now: func() time.Time { return clock }})
	const source = `return os.date("%a %T %z"), os.date("!%H"), os.time(os.date("*t")) == os.time(), os.clock()`
	expect(t, s, source, "Sun 02:30:00 +0200 00 true 0")
	clock = clock.Add(time.Hour)
	expect(t, s, source, "Sun 02:30:00 +0100 01 true 3600")
}

func TestCompileAcceptsWhatEditorsSave(t *testing.T) {
	const source = "#!/usr/bin/env lua\r\nlocal s = [[é\r\n]]\r\nerror(s)\r\n"
	files := []string{source, "\xef\xbb\xbf" + source}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(source)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, text)
	}
	for _, file := range files {
		if _, err := eval(t, newState(t, Options{}), file); err == nil || err.Error() != "t.lua:4: é\n" {
			t.Errorf("%q: %v", file, err)
		}
	}
	expect(t, newState(t, Options{}), `return #'\255', #loadstring("return '\255'")()`, "1 1")
}

func TestAnOlderEncodingIsRefusedRatherThanMisread(t *testing.T) {
	_, err := Compile("t.lua", []byte("-- mine\r\nreturn 'caf\xe9'"), nil)
	if e := scriptError(t, err); e.Line != 2 || !strings.Contains(e.Message, "save the file as UTF-8") {
		t.Error(err)
	}
}

func TestCompileErrors(t *testing.T) {
	for source, want := range map[string]string{
		"\nx = = 1":                             "t.lua:2: syntax error near '='",
		"if x then\n\n":                         "t.lua:3: syntax error near '<eof>'",
		"\nx = 'abc\ny = 1":                     "t.lua:2: unterminated string near 'abc'",
		"\nbreak":                               "t.lua:2: no loop to break",
		"\nx = 1e+ ":                            "t.lua:2: malformed number near '1e+'",
		"\ngoto done":                           "t.lua:2: Lua 5.1 has no goto or labels",
		"function f()\nreturn ... end":          "t.lua:2: cannot use '...' outside a vararg function",
		strings.Repeat("local a ", 201):         "t.lua:1: function has more than 200 local variables",
		"x = 1" + strings.Repeat("+1", 3000):    "t.lua:1: chunk has too many syntax levels",
		"f(1" + strings.Repeat(",1", 300) + ")": "t.lua:1: function or expression too complex",
		strings.Repeat(" ", maxSource+1):        "t.lua:1: script is larger than 4 MiB",
	} {
		if _, err := Compile("t.lua", []byte(source), nil); scriptError(t, err).Error() != want {
			t.Errorf("%.40q: got %q, want %q", source, err, want)
		}
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for source, want := range map[string]string{
		"\nerror('x')":                "t.lua:2: x",
		"\nerror('100%d', 0)":         "t.lua:2: 100%d",
		"\nerror('host:80: down', 0)": "t.lua:2: host:80: down",
		"\nerror({})":                 "t.lua:2: (error object is a table value)",
		"\nerror(setmetatable({}, {__tostring = function() return 'x' end}))": "t.lua:2: x",
		"local function f() error('x', 2) end\nf()":                           "t.lua:2: x",
		"local _, e = pcall(function()\nerror('x') end)\nerror(e, 0)":         "t.lua:2: x",
		"\nreturn refuse()": "t.lua:2: no",
		"\ncrash()":         "t.lua:2: internal error: boom",
		"each(function()\nlocal t\nreturn t.x end)": "t.lua:3: attempt to index local 't' (a nil value)",
		"each(function()\nerror({}) end)":           "t.lua:2: (error object is a table value)",
		"\neach(refuse)":                            "t.lua:2: no",
		"\neach(nil)":                               "t.lua:2: attempt to call a nil value",
	} {
		if _, err := eval(t, hostState(t, Options{}), source); scriptError(t, err).Error() != want {
			t.Errorf("%q: got %q, want %q", source, err, want)
		}
	}
}

// hostState has host functions that call back, fail and panic.
func hostState(t *testing.T, o Options) *State {
	s := newState(t, o)
	s.Register("each", func(L *lua.LState) int {
		results, err := s.Protected(L.Get(1))
		if err != nil {
			Raise(L, err)
		}
		return push(L, results...)
	})
	s.Register("swallow", func(L *lua.LState) int {
		_, err := s.Protected(L.Get(1))
		return push(L, lua.LBool(err == nil))
	})
	s.Register("refuse", func(L *lua.LState) int { Raise(L, errors.New("no")); return 0 })
	s.Register("crash", func(*lua.LState) int { panic("boom") })
	return s
}

func TestProtectedIsReentrant(t *testing.T) {
	s := hostState(t, Options{})
	_, err := eval(t, s, "local function inner()\nerror('x')\nend\neach(inner)")
	if got, want := scriptError(t, err).Trace, "t.lua:2: in function <t.lua:1>\nt.lua:4: in main chunk"; got != want {
		t.Errorf("trace %q, want %q", got, want)
	}
	expect(t, s, `
		local n, e = 0, {}
		local function add() n = n + 1 end
		swallow(error) add() swallow(crash) add()
		return n, select(2, pcall(each, function() error(e) end)) == e, each(function() return 1, 2 end)`, "2 true 1 2")
}

func TestCoverage(t *testing.T) {
	cover := NewCoverage()
	proto, err := Compile("t.lua", []byte("local n = 0 n = 0\n-- comment\nfor _ = 1, 3 do\nn = n + 1\nend\nif n == 0 then\nn = 1\nend"), cover)
	if err != nil {
		t.Fatal(err)
	}
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			s := newState(t, Options{})
			if _, err := s.Protected(s.NewFunctionFromProto(proto)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if diff := cmp.Diff(map[string]map[int]int64{"t.lua": {1: 2, 3: 2, 4: 6, 6: 2, 7: 0}}, cover.Files()); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkNewState(b *testing.B) {
	proto := mustCompile(b, "return 1")
	b.ReportAllocs()
	for b.Loop() {
		s := NewState(context.Background(), Options{})
		if _, err := s.Protected(s.NewFunctionFromProto(proto)); err != nil {
			b.Fatal(err)
		}
		s.Close()
	}
}

func BenchmarkScript(b *testing.B) {
	for _, c := range []struct{ name, body string }{
		{"pcall", `pcall(type, 1)`},
		{"failed pcall", `pcall(error, "x")`},
		{"concat", `local _ = "chat " .. i .. "!"`},
		{"command", `("/remind 10m call home"):match("^/(%w+)%s+(%S+)%s*(.*)$")`},
		{"trim 4 KiB", `spaced:match("^%s*(.-)%s*$")`},
		{"gsub 64 KiB", `words:gsub("%s+", "_")`},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := newState(b, Options{Steps: 1 << 60})
			fn := s.NewFunctionFromProto(mustCompile(b, `
				local spaced, words = "a" .. (" "):rep(4094) .. "b", ("the "):rep(16384)
				for i = 1, ... do `+c.body+` end`))
			b.ReportAllocs()
			if _, err := s.Protected(fn, lua.LNumber(b.N)); err != nil {
				b.Fatal(err)
			}
		})
	}
}

package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"bridge/host/sys/fault"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type place struct {
	Chat int64 `json:"chat,omitempty"`
}

type sendOptions struct {
	place
	Text    string            `json:"text"`
	Mode    string            `json:"mode,omitempty" enum:"plain,markdown"`
	Silent  *bool             `json:"silent"`
	Small   uint8             `json:"small,omitempty"`
	Timeout Duration          `json:"timeout,omitempty"`
	At      time.Time         `json:"at,omitzero"`
	Rows    [][]string        `json:"rows,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Data    json.RawMessage   `json:"data,omitempty"`
	Reply   *sendOptions      `json:"reply"`
	Done    Callback          `json:"done,omitempty"`
	Hidden  string            `json:"-"`
}

type sendArgs struct {
	Options sendOptions `json:"options"`
}

type valueArgs struct {
	Value any `json:"value,omitempty"`
}

func testAPI() *API {
	echo := func(_ *Call, a sendArgs) (sendOptions, error) { return a.Options, nil }
	return NewAPI(Module{Name: "t", Funcs: []Func{
		Declare("echo", Pure, "", echo),
		Declare("send", Effect, "", echo),
		Declare("wait", Waits, "", func(*Call, None) (None, error) { return None{}, nil }),
		Declare("host", Pure, "", func(c *Call, _ None) (any, error) { return c.Host, nil }),
		Declare("json", Pure, "", func(_ *Call, a valueArgs) (string, error) {
			text, err := json.Marshal(a.Value)
			return string(text), err
		}),
		Declare("fail", Pure, "", func(_ *Call, a valueArgs) (None, error) {
			return None{}, map[any]error{
				"coded":  fmt.Errorf("sending: %w", fault.New("timeout", "after %d s", 3)),
				"misuse": Misuse("no such %s", "chat"),
				"other":  errors.New("disk full"),
			}[a.Value]
		}),
		Declare("apply", Pure, "", func(_ *Call, a struct {
			Fn Callback `json:"fn"`
			valueArgs
		}) (result any, err error) {
			err = a.Fn.Call(&result, a.Value)
			return result, err
		}),
	}})
}

func memory(files map[string]string) Source {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Source{FS: folder}
}

func newState(t testing.TB, files map[string]string, options Options) *State {
	t.Helper()
	set, err := Compile([]Source{memory(files)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	options.API = testAPI()
	st := set.NewState(t.Context(), options)
	t.Cleanup(st.Close)
	return st
}

// handler returns a module whose function run has body on line 2.
func handler(body string) map[string]string {
	return map[string]string{"main.lua": "local t = bridge.t; return { run = function(arg)\n" + body + "\nend }"}
}

func wantError(t *testing.T, err error, file string, line int, message string) {
	t.Helper()
	got, ok := errors.AsType[*Error](err)
	if !ok || got.File != file || got.Line != line || !strings.Contains(got.Message, message) {
		t.Errorf("got %#v, want %s:%d: %s", err, file, line, message)
	}
}

func TestValuesCrossBothWays(t *testing.T) {
	for expression, want := range map[string]string{
		`t.echo { text = "" }`: `{"text":""}`,
		`t.echo { text = "a", chat = -1001234567890, silent = false }`:  `{"chat":-1001234567890,"silent":false,"text":"a"}`,
		`t.echo({ text = "", timeout = "1h30m" }).timeout`:              `5400`,
		`t.echo({ text = "", timeout = "1w 2d" }).timeout`:              `777600`,
		`t.echo({ text = "", timeout = "500ms" }).timeout`:              `0.5`,
		`t.echo({ text = "", timeout = 1.25 }).timeout`:                 `1.25`,
		`t.echo({ text = "", at = 1800000000.5 }).at`:                   `1800000000.5`,
		`t.echo({ text = "", rows = { { "a" }, {} } }).rows`:            `[["a"],[]]`,
		`t.echo({ text = "", labels = { a = "b" } }).labels`:            `{"a":"b"}`,
		`t.echo({ text = "", data = { 1, nil, { a = false } } }).data`:  `[1,null,{"a":false}]`,
		`t.echo({ text = "", reply = { text = "r" } }).reply`:           `{"text":"r"}`,
		`t.echo({ text = "", done = print }).done == print`:             `true`,
		`t.echo({ text = "x" }, "extra").text`:                          `"x"`,
		`{}`:                                                            `{}`,
		`{ t.fail("coded") }`:                                           `[null,"sending: after 3 s","timeout"]`,
		`{ t.fail("other") }`:                                           `[null,"disk full","failed"]`,
		`select("#", t.fail("none"))`:                                   `0`,
		`t.wait()`:                                                      `true`,
		`t.host()`:                                                      `"the host"`,
		`t.apply(function(n) return t.apply(math.abs, n) + 1 end, -2)`:  `3`,
		`select(2, pcall(t.apply, function() error({ code = 7 }) end))`: `{"code":7}`,
	} {
		var got string
		err := newState(t, handler("return t.json(("+expression+"))"), Options{Host: "the host"}).Call("main", "run", &got)
		if err != nil || got != want {
			t.Errorf("%s = %s, %v; want %s", expression, got, err, want)
		}
	}
}

func TestMisuseRaisesAtTheCallersLine(t *testing.T) {
	for body, want := range map[string]string{
		`t.echo()`:                                                                   `bridge.t.echo: options is missing: it must be a table`,
		`t.echo {}`:                                                                  `options.text is missing: it must be a string`,
		`t.echo { text = 1 }`:                                                        `options.text must be a string, not a number`,
		`t.echo { txet = "" }`:                                                       `options has the unknown key "txet"; did you mean "text"?`,
		`t.echo { "hello" }`:                                                         `unknown key "1"; the keys are chat, text, mode,`,
		`t.echo { text = "", Hidden = "" }`:                                          `unknown key "Hidden"`,
		`t.echo { text = "", chat = 1.5 }`:                                           `options.chat must be a whole number, not 1.5`,
		`t.echo { text = "", chat = 2^63 }`:                                          `options.chat is out of range`,
		`t.echo { text = "", small = 256 }`:                                          `options.small is out of range`,
		`t.echo { text = "", small = -1 }`:                                           `options.small is out of range`,
		`t.echo { text = "", silent = "yes" }`:                                       `must be true or false`,
		`t.echo { text = "", mode = "html" }`:                                        `options.mode must be one of plain, markdown, not "html"`,
		`t.echo { text = "", timeout = "soon" }`:                                     `options.timeout must be seconds or a duration`,
		`t.echo { text = "", timeout = "" }`:                                         `options.timeout must be seconds or a duration`,
		`t.echo { text = "", timeout = "1h30" }`:                                     `options.timeout must be seconds or a duration`,
		`t.echo { text = "", timeout = -1 }`:                                         `between 0 seconds and 100 years`,
		`t.echo { text = "", timeout = "999999w" }`:                                  `between 0 seconds and 100 years`,
		`t.echo { text = "", at = 1800000000000 }`:                                   `is it milliseconds?`,
		`t.echo { text = "", rows = { { "a", 2 } } }`:                                `options.rows[1][2] must be a string`,
		`t.echo { text = "", rows = { a = {} } }`:                                    `options.rows must be a list`,
		`t.echo { text = "", done = true }`:                                          `options.done must be a function`,
		`local o = { text = "" }; o.reply = o; t.echo(o)`:                            `options.reply is a table that contains itself`,
		`t.json { f = print }`:                                                       `value.f must be plain data`,
		`t.json(0 / 0)`:                                                              `must be a finite number`,
		`t.json { [123456] = true }`:                                                 `use tostring`,
		`t.json { 1, a = 2 }`:                                                        `use tostring`,
		`local v = {}; for _ = 1, 101 do v = { v } end; t.json(v)`:                   `more than 100 tables deep`,
		`local v = { 1 }; for _ = 1, 40 do v = { v, v } end; t.json(v)`:              `limit of 1000000 values`,
		`local s, v = ("x"):rep(2^20), {}; for i = 1, 65 do v[i] = s end; t.json(v)`: `limit of 64 MiB`,
		`t.fail("misuse")`:                                                           `bridge.t.fail: no such chat`,
		`return t.fail("misuse")`:                                                    `bridge.t.fail: no such chat`,
		`t.apply(function() error("inner") end)`:                                     `inner`,
		`t.apply(function() return { print } end)`:                                   `the function's result[1] must be plain data`,
	} {
		t.Run(want, func(t *testing.T) {
			wantError(t, newState(t, handler(body), Options{}).Call("main", "run", nil), "main.lua", 2, want)
		})
	}
}

func TestGoValuesInLua(t *testing.T) {
	type message struct {
		Words []string        `json:"words"`
		Seen  map[string]bool `json:"seen"`
		Links []string        `json:"links,omitempty"`
		From  *place          `json:"from"`
		Raw   json.RawMessage `json:"raw"`
	}
	st := newState(t, handler(`return t.json(arg)`), Options{})
	var got string
	err := st.Call("main", "run", &got, message{Raw: []byte(`[9007199254740993, 9007199254740991, 1e3]`)})
	if want := `{"raw":["9007199254740993",9007199254740991,1000],"seen":{},"words":[]}`; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	loop := &sendOptions{}
	loop.Reply = loop
	if err := st.Call("main", "run", nil, loop); err == nil || !strings.Contains(err.Error(), "tables deep") {
		t.Errorf("a Go cycle gave %v", err)
	}
}

func TestPlainDataSurvivesARoundTrip(t *testing.T) {
	var data func(depth int) *rapid.Generator[any]
	data = func(depth int) *rapid.Generator[any] {
		kinds := []*rapid.Generator[any]{rapid.Bool().AsAny(), rapid.String().AsAny(), rapid.Float64Range(-1e18, 1e18).AsAny()}
		if depth > 0 {
			inner := data(depth - 1)
			kinds = append(kinds, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 4).AsAny())
		}
		return rapid.OneOf(kinds...)
	}
	st := newState(t, handler("return arg"), Options{})
	for seed := range 300 {
		want := data(3).Example(seed)
		var got any
		if err := st.Call("main", "run", &got, want); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("seed %d: %v\n%s", seed, err, cmp.Diff(want, got))
		}
	}
}

func TestLoadRefusesEffects(t *testing.T) {
	st := newState(t, handler(`t.echo { text = "" }; t.send { text = "" }`), Options{})
	wantError(t, st.Load("main", "run"), "main.lua", 2, "bridge.t.send cannot be called while scripts load")
	if err := st.Call("main", "run", nil); err != nil {
		t.Errorf("after loading: %v", err)
	}
}

func TestBeforeWaitRunsOnlyForWaits(t *testing.T) {
	waits := 0
	st := newState(t, handler(`t.send { text = "" }; t.wait(); t.wait()`), Options{BeforeWait: func() { waits++ }})
	if err := st.Call("main", "run", nil); err != nil || waits != 2 {
		t.Errorf("%d waits, %v", waits, err)
	}
}

func TestDoubleStandsInForEffects(t *testing.T) {
	var calls []string
	double := func(_ *Call, name string, args []any, _ func() (any, error)) (any, error) {
		options := args[0].(map[string]any)
		var answer string
		err := options["done"].(Callback).Call(&answer, "ping")
		calls = append(calls, fmt.Sprint(name, " ", options["timeout"]))
		return nil, errors.Join(err, errors.New(answer))
	}
	st := newState(t, handler(`t.echo { text = "" }
		assert(not pcall(t.send, { txet = "" }))
		return (select(2, t.send { text = "", timeout = "2m", done = string.upper }))`), Options{Double: double})
	var got string
	if err := st.Call("main", "run", &got); err != nil || got != "PING" || !cmp.Equal(calls, []string{"t.send 120"}) {
		t.Errorf("got %q, %v, calls %q", got, err, calls)
	}
}

func TestScriptsExtendBridgeInTheirOwnState(t *testing.T) {
	files := handler(`assert(bridge.mine == nil and t.mine == nil and bridge[1] == nil)
		bridge.mine, t.mine = 1, 2
		return bridge.mine + bridge.t.mine`)
	first := newState(t, files, Options{})
	second := first.set.NewState(t.Context(), first.options)
	defer second.Close()
	for _, st := range []*State{first, second} {
		var got int
		if err := st.Call("main", "run", &got); err != nil || got != 3 {
			t.Errorf("got %d, %v", got, err)
		}
	}
}

func TestRequire(t *testing.T) {
	st := newState(t, map[string]string{
		"main.lua":      `return { run = function() require "count"; require "count"; return require("pack").name .. loads end }`,
		"count.lua":     `loads = (loads or 0) + 1`,
		"pack/init.lua": `return { name = ... }`,
		"typo.lua":      "\nrequire 'cuont'",
		"a.lua":         `require "b"`,
		"b.lua":         `require "a"`,
		"broken.lua":    `error("boom")`,
	}, Options{})
	var got string
	if err := st.Call("main", "run", &got); err != nil || got != "pack.init1" {
		t.Errorf("got %q, %v", got, err)
	}
	wantError(t, st.Load("typo", ""), "typo.lua", 2, `module "cuont" not found; did you mean "count"?`)
	wantError(t, st.Load("a", ""), "b.lua", 1, "a -> b -> a")
	wantError(t, st.Call("count", "run", nil), "count.lua", 0, `a function "run"`)
	for range 2 {
		wantError(t, st.Load("broken", ""), "broken.lua", 1, "boom")
	}
}

// BenchmarkEvent is what each chat event pays: a state, 16 small modules, and a handler that calls the host.
func BenchmarkEvent(b *testing.B) {
	files := handler(`return t.send({ text = "pong " .. arg.text, chat = arg.chat }).text`)
	for i := range 16 {
		files[fmt.Sprintf("m%d.lua", i)] = "local M = {}\n" + strings.Repeat("M[#M + 1] = function() end\n", 10) + "return M"
		files["main.lua"] = fmt.Sprintf("require 'm%d'\n", i) + files["main.lua"]
	}
	first := newState(b, files, Options{})
	b.ReportAllocs()
	for b.Loop() {
		st := first.set.NewState(b.Context(), first.options)
		var reply string
		if err := errors.Join(st.Load("main", ""), st.Call("main", "run", &reply, sendOptions{Text: "hi"})); err != nil {
			b.Fatal(err)
		}
		st.Close()
	}
}

func BenchmarkHostCall(b *testing.B) {
	st := newState(b, handler(`for _ = 1, arg do t.send { text = "hello", chat = 7, mode = "plain" } end`), Options{Steps: 1 << 60})
	b.ReportAllocs()
	if err := st.Call("main", "run", nil, b.N); err != nil {
		b.Fatal(err)
	}
}

package api

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"bridge/host/config"
	"bridge/host/script"
	"bridge/host/script/reference"
)

func basicAPI() *script.API {
	return script.NewAPI(textModule, jsonModule, reModule, timeModule, fsModule, httpModule,
		processModule, logModule)
}

// basicEnv has a fresh home, and a clock stopped at 2030-03-30 12:00:00.5 UTC.
func basicEnv(t *testing.T) *Env {
	t.Helper()
	t.Setenv("BRIDGE_HOME", filepath.Join(t.TempDir(), "home"))
	t.Setenv("TELEGRAM_BOT_TOKEN", "123456789:"+strings.Repeat("A", 35))
	settings, err := config.Load()
	if err == nil {
		err = settings.Create()
	}
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2030, 3, 30, 12, 0, 0, 5e8, time.UTC)
	return &Env{Config: settings, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return now }}
}

// evalLua returns the JSON of an expression's value, the code of its failure after "failed: ", or what it raised after
// "raised: ". The modules are globals there, and arg holds args.
func evalLua(ctx context.Context, e *Env, expression string, args ...string) string {
	source := `setmetatable(_G, { __index = bridge })
		local function show(value, _, code) return code and "failed: " .. code or json.encode(value) end
		return { run = function(arg) return show(` + expression + `) end }`
	set, err := script.Compile([]script.Source{{FS: fstest.MapFS{"main.lua": {Data: []byte(source)}}}}, nil)
	var got string
	if err == nil {
		st := set.NewState(ctx, script.Options{API: basicAPI(), Host: e})
		defer st.Close()
		err = st.Call("main", "run", &got, args)
	}
	if err != nil {
		return "raised: " + err.Error()
	}
	return got
}

// checkLua takes expressions, each with what evalLua must give. Of a raised error, a part is enough.
func checkLua(t *testing.T, e *Env, cases [][2]string, args ...string) {
	t.Helper()
	for _, c := range cases {
		got := evalLua(t.Context(), e, c[0], args...)
		part, raises := strings.CutPrefix(c[1], "raised: ")
		if raises && strings.HasPrefix(got, "raised: ") && strings.Contains(got, part) {
			continue
		}
		if got != c[1] {
			t.Errorf("%s with %q\n got %.300s\nwant %s", c[0], args, got, c[1])
		}
	}
}

func TestBasicModulesAreDocumented(t *testing.T) {
	if problems := reference.Lint(basicAPI()); problems != nil {
		t.Error(strings.Join(problems, "\n"))
	}
}

func TestTextModule(t *testing.T) {
	checkLua(t, nil, [][2]string{
		{`text.trim("\194\160 a b\n")`, `"a b"`},
		{`text.squeeze(" a \n\t b ")`, `"a b"`},
		{`{ text.lower("ÉЖ"), text.upper("éж") }`, `["éж","ÉЖ"]`},
		{`{ text.starts_with("a.b", "a."), text.ends_with("a.b", "a"), text.contains("ab", ".") }`, `[true,false,false]`},
		{`text.len("né😀")`, `3`},
		{`{ text.sub("né😀x", 2, 3), text.sub("né😀x", -2), text.sub("né", 0, 9), text.sub("né", -9, -2) }`, `["é😀","😀x","né","n"]`},
		{`{ text.sub("né", 2, 1), text.sub("né", 5), text.sub("né", 1, 0), text.sub("né", 1, -9) }`, `["","","",""]`},
		{`{ text.truncate("né😀x", 4), text.truncate("né😀x", 3), text.truncate("né", 1), text.truncate("né", 0) }`, `["né😀x","né…","…",""]`},
		{`{ text.tail("né😀x", 4), text.tail("né😀x", 3), text.tail("né", 1), text.tail("né", -1) }`, `["né😀x","…😀x","…",""]`},
		{`{ text.split(" a  b "), text.split("a..b", "."), text.split("né", ""), text.split("") }`, `[["a","b"],["a","","b"],["n","é"],[]]`},
		{`{ text.lines("a\r\n\nb\n"), text.lines("") }`, `[["a","","b"],[]]`},
		{`text.replace("a.b.", ".", "%1")`, `"a%1b%1"`},
		{`text.escape("*a*")`, `"\\*a\\*"`},
		{`text.code("a")`, "\"`a`\""},
		{`text.contains(text.code_block("x", "lua"), "lua\nx\n")`, `true`},
		{`text.contains(text.visible("a\226\128\174b"), "\226\128\174")`, `false`},
		{`text.trim(nil)`, `raised: bridge.text.trim: text is missing`},
		{`text.replace(("a"):rep(1e5), "a", ("b"):rep(1e5))`, `raised: larger than 16 MiB`},
		{`text.split(("a"):rep(1e6 + 1), "")`, `raised: more than 1000000 pieces`},
	})
}

package luatest

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"bridge/host/script"
	"bridge/host/script/api"
	"bridge/host/script/loader"
	"bridge/host/script/reference"
	"bridge/lua"
	"bridge/stdlib"
	"bridge/tests/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func pass(t *testing.T, files []testFile, options runOptions) {
	t.Helper()
	results := must.Get(runFiles(t.Context(), files, options))
	if len(results) == 0 || countFailures(results) > 0 {
		t.Error("\n" + Text(results, 0))
	}
}

func TestShippedScripts(t *testing.T) { pass(t, must.Get(shippedTests()), runOptions{}) }

func TestExamples(t *testing.T) { pass(t, must.Get(findTests("../../../examples", "")), runOptions{}) }

// A twentieth of the daemon's budget is ample for work that grows with the text, and far too little for its square.
func TestNoTextMakesAShippedScriptSlow(t *testing.T) {
	pass(t, must.Get(findTests("testdata/slow_test.lua", "")), runOptions{steps: 5_000_000})
}

func TestNothingShippedIsDeclaredTwice(t *testing.T) {
	if warnings := must.Get(Load(t.Context(), must.Get(Compile(nil)), nil, nil)).Warnings; len(warnings) > 0 {
		t.Error(warnings)
	}
}

func TestTheDaemonCompilesNoTestCode(t *testing.T) {
	for _, module := range must.Get(loader.Shipped(nil)).Modules() {
		if strings.HasPrefix(module, prefix) || strings.HasSuffix(module, "_test") {
			t.Error(module)
		}
	}
}

func TestEveryFilterPointIsDescribed(t *testing.T) {
	described := must.Get(reference.Read(stdlib.Files, lua.Files)).Filters()
	for _, point := range must.Get(loader.Shipped(nil)).Filters() {
		if !slices.Contains(described, point) {
			t.Errorf("describe the filter point %s as ---@class bridge.filter.%[1]s, in the manner of lua/features/agent/filters.lua", point)
		}
	}
}

func TestEveryRouteAndCommandHasTests(t *testing.T) {
	for _, name := range append(must.Get(fs.Glob(lua.Files, "routes/*.lua")), must.Get(fs.Glob(lua.Files, "commands/*.lua"))...) {
		tests := strings.TrimSuffix(name, ".lua") + "_test.lua"
		if _, err := fs.Stat(lua.Files, tests); err != nil && !script.IsTest(name) {
			t.Errorf("lua/%s has no lua/%s", name, tests)
		}
	}
}

func TestEveryEffectBeyondTheCoreHasADouble(t *testing.T) {
	var doubles string
	for _, name := range must.Get(fs.Glob(stdlib.Testing, "testing/doubles/*.lua")) {
		doubles += string(must.Get(fs.ReadFile(stdlib.Testing, name)))
	}
	core := strings.Fields("access agent build chat computers.await computers.cancel inbox receipt sessions system terminal time")
	for _, module := range api.API().Modules() {
		for _, f := range module.Funcs {
			name := module.Name + "." + f.Name
			made := strings.Contains(doubles, "fake."+module.Name+"[") && regexp.MustCompile(`"`+f.Name+`"|\b`+f.Name+` = "`).MatchString(doubles) // several at once
			if f.Kind != script.Pure && !slices.Contains(core, module.Name) && !slices.Contains(core, name) &&
				!strings.Contains(doubles, "fake."+name) && !made {
				t.Errorf("bridge.%s has no double: add one in stdlib/testing/doubles", name)
			}
		}
	}
}

func TestWaitsAndRequestsWorkWithReplacedRoutes(t *testing.T) {
	pass(t, must.Get(findTests("testdata/replaced", "testdata/replaced")), runOptions{})
}

func TestATestMeetsTheDaemonsOwnRules(t *testing.T) {
	pass(t, must.Get(findTests("testdata/core_test.lua", "")), runOptions{})
}

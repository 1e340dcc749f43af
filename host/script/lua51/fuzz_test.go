package lua51

import (
	"strings"
	"testing"
)

// FuzzProgram covers the code generator and, through its seeds, the pattern matcher and the formatter.
func FuzzProgram(f *testing.F) {
	for _, source := range []string{
		`local a, b = 1, 2; a, b = b, a; return {a, b, ...}`,
		`for i = 1, 3 do local f = function() return i end; if f() > 1 and i or nil then break end end`,
		`return ("a(b)c"):gsub("%f[%a](%b())-[^%s]*", "%1"), ("x"):match("^(.-)%s*$")`,
		`return ("%5.2f %q %-3s %x"):format(1, "a", "b", 3), pcall(error, {})`,
		`local t = setmetatable({}, {__index = function(_, k) return k .. 1 end}); repeat local x = t.a until x`,
	} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		proto, err := Compile("t.lua", []byte(source), nil)
		if err == nil {
			s := newState(t, Options{Steps: 20_000, Print: func(string) {}})
			_, err = s.Protected(nil, s.NewFunctionFromProto(proto))
		}
		if err != nil && strings.Contains(err.Error(), "runtime error:") && !strings.Contains(source, "runtime error:") {
			t.Errorf("a Go panic: %v", err)
		}
	})
}

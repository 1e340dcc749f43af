package reference

import (
	"fmt"
	"strings"

	"bridge/host/script"
)

const stubHeader = `---@meta
-- Generated from the API's declarations. Do not edit.
-- luacheck: globals bridge, no unused args, no max line length
`

const durationDoc = "Seconds, or text such as `\"500ms\"`, `\"90s\"`, `\"1h30m\"`, `\"2d\"` or `\"1w\"`."

const rootStub = stubHeader + `
---` + durationDoc + `
---@alias bridge.Duration number|string

---What the bridge offers to scripts.
---@class bridge
bridge = {}
`

// Stubs returns LuaCATS definitions by file name: bridge.lua for the global, and one such as bridge.text.lua for each
// module.
func Stubs(api *script.API) map[string]string {
	files := map[string]string{"bridge.lua": rootStub}
	modules, _ := describe(api)
	for _, m := range modules {
		lines := []string{stubHeader, comment(m.doc), "---@class " + m.name, m.name + " = {}"}
		for _, c := range m.classes {
			lines = append(lines, "", comment(c.doc), "---@class "+c.name)
			for _, field := range c.values {
				lines = append(lines, annotation("field", field))
			}
		}
		for _, f := range m.functions {
			lines = append(lines, functionStub(f)...)
		}
		files[m.name+".lua"] = strings.Join(lines, "\n") + "\n"
	}
	return files
}

// Names returns the stub that lets an editor complete the names of events and filter points.
func Names(events, filters []string) string {
	alias := func(name string, values []string) string {
		return "\n---@alias bridge." + name + "\n---| \"" + strings.Join(values, "\"\n---| \"") + "\"\n"
	}
	return stubHeader + alias("EventName", events) + alias("FilterName", filters)
}

func functionStub(f *entry) []string {
	lines := []string{"", comment(f.doc)}
	for _, param := range f.values {
		lines = append(lines, annotation("param", param))
	}
	for _, r := range f.results {
		luaType := r.luaType
		if (r.optional || f.fallible) && luaType != "any" {
			luaType += "?"
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("---@return %s %s %s", luaType, r.name, r.doc)))
	}
	if f.fallible {
		lines = append(lines, "---@return string? message Why it failed.", "---@return string? code A stable name for the failure.")
	}
	return append(lines, "function "+f.signature("")+" end")
}

// annotation puts # before the prose, which could otherwise be read as more of a function type.
func annotation(tag string, v value) string {
	return strings.TrimSpace(fmt.Sprintf("---@%s %s %s # %s", tag, v.marked("?"), v.luaType, v.doc))
}

func comment(doc string) string {
	return "---" + strings.ReplaceAll(strings.Join(paragraphs(doc), "\n\n"), "\n", "\n---")
}

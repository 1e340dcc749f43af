package lua51

import lua "github.com/yuin/gopher-lua"

// entry is a member of a library. Its value never changes, so every state shares it.
type entry struct {
	name  string
	value lua.LValue
}

func builtin(fn lua.LGFunction) *lua.LFunction { return &lua.LFunction{IsG: true, GFunction: fn} }

func export(name string, fn lua.LGFunction) entry { return entry{name, builtin(fn)} }

func fill(t *lua.LTable, entries []entry) *lua.LTable {
	for _, e := range entries {
		t.RawSetString(e.name, e.value)
	}
	return t
}

func (s *State) openLibraries() {
	open := func(members []entry) *lua.LTable { return fill(s.CreateTable(0, len(members)), members) }
	text := open(stringLibrary)
	fill(s.G.Global, baseLibrary)
	fill(s.G.Global, []entry{
		{"_G", s.G.Global}, {"string", text}, {"table", open(tableLibrary)}, {"math", open(mathLibrary)}, {"os", open(osLibrary)},
	})
	s.SetMetatable(lua.LString(""), fill(open(stringArithmetic), []entry{{"__index", text}}))
}

package lua51

import (
	"sync"

	lua "github.com/yuin/gopher-lua"
)

// entry is a member of a library. Its value never changes, so every state shares it.
type entry struct {
	name  string
	value lua.LValue
}

func builtin(fn lua.LGFunction) *lua.LFunction { return &lua.LFunction{IsG: true, GFunction: fn} }

func export(name string, fn lua.LGFunction) entry { return entry{name, builtin(fn)} }

// fill adds the entries that t lacks.
func fill(t *lua.LTable, entries []entry) *lua.LTable {
	for _, e := range entries {
		if t.RawGetString(e.name) == lua.LNil {
			t.RawSetString(e.name, e.value)
		}
	}
	return t
}

// library is a table such as `string`. Copying all of them would be most of the cost of a new state, so each
// starts empty, with a metatable that reads the shared members, and is filled when a script looks closer.
type library struct {
	name      string
	members   []entry
	metatable *lua.LTable
}

type standard struct {
	base, stringMethods []entry
	libraries           []library
}

var (
	shared     standard
	sharedOnce sync.Once
)

func buildShared() {
	shared = standard{base: baseLibrary(), stringMethods: stringArithmetic(), libraries: []library{
		{name: "string", members: stringLibrary()},
		{name: "table", members: tableLibrary()},
		{name: "math", members: mathLibrary()},
		{name: "os", members: osLibrary()},
	}}
	for i, lib := range shared.libraries {
		shared.libraries[i].metatable = fill(&lua.LTable{Metatable: lua.LNil}, []entry{
			{"__index", fill(&lua.LTable{Metatable: lua.LNil}, lib.members)},
			export("__newindex", baseRawset),
		})
	}
}

// fillLibrary makes t an ordinary table if it is a library that still reads the shared members, or a view.
func fillLibrary(t *lua.LTable) {
	fillView(t)
	if metatable, ok := t.Metatable.(*lua.LTable); ok {
		for _, lib := range shared.libraries {
			if lib.metatable == metatable {
				fill(t, lib.members).Metatable = lua.LNil
			}
		}
	}
}

func (s *State) openLibraries() {
	sharedOnce.Do(buildShared)
	globals := fill(s.G.Global, shared.base)
	globals.RawSetString("_G", globals)
	for _, lib := range shared.libraries {
		t := s.CreateTable(0, 0)
		t.Metatable = lib.metatable
		globals.RawSetString(lib.name, t)
	}
	methods := fill(s.CreateTable(0, 8), shared.stringMethods)
	methods.RawSetString("__index", globals.RawGetString("string"))
	s.SetMetatable(lua.LString(""), methods)
}

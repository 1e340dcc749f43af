package lua51

import lua "github.com/yuin/gopher-lua"

const (
	frozenKey      = "frozen"
	maxFrozenDepth = 20
)

// Frozen is a table of plain data that any number of states share. Each sees a table of its own that starts empty,
// and that copies an entry only when that is needed.
type Frozen struct{ data, metatable *lua.LTable }

// Freeze takes over a table, which nothing may change afterwards. It returns nil unless all of it is plain data.
func Freeze(t *lua.LTable) *Frozen {
	if !isPlain(t, 0) {
		return nil
	}
	f := &Frozen{data: t}
	f.metatable = fill(&lua.LTable{Metatable: lua.LNil}, []entry{
		{frozenKey, &lua.LUserData{Value: f}},
		export("__index", func(L *lua.LState) int {
			view, key := L.Get(1).(*lua.LTable), L.Get(2)
			value := thaw(f.data.RawGet(key))
			if value.Type() == lua.LTTable {
				view.RawSet(key, value)
			}
			return push(L, value)
		}),
	})
	return f
}

// View returns a new table that behaves as a copy.
func (f *Frozen) View() *lua.LTable { return &lua.LTable{Metatable: f.metatable} }

// Entries returns the table to walk in place of t. A proxy names the table behind it as __entries in its metatable.
func Entries(t *lua.LTable) *lua.LTable {
	if metatable, ok := t.Metatable.(*lua.LTable); ok {
		if behind, ok := metatable.RawGetString("__entries").(*lua.LTable); ok {
			t = behind
		}
	}
	fillView(t)
	return t
}

// fillView makes a view an ordinary table. It leaves any other table alone.
func fillView(t *lua.LTable) {
	metatable, ok := t.Metatable.(*lua.LTable)
	if !ok {
		return
	}
	if mark, ok := metatable.RawGetString(frozenKey).(*lua.LUserData); ok {
		copyMissing(mark.Value.(*Frozen).data, t).Metatable = lua.LNil
	}
}

func thaw(v lua.LValue) lua.LValue {
	if t, ok := v.(*lua.LTable); ok {
		return copyMissing(t, &lua.LTable{Metatable: lua.LNil})
	}
	return v
}

func copyMissing(from, to *lua.LTable) *lua.LTable {
	for key, value := from.Next(lua.LNil); key != lua.LNil; key, value = from.Next(key) {
		if to.RawGet(key) == lua.LNil {
			to.RawSet(key, thaw(value))
		}
	}
	return to
}

func isPlain(v lua.LValue, depth int) bool {
	t, ok := v.(*lua.LTable)
	if !ok {
		return v.Type() == lua.LTString || v.Type() == lua.LTNumber || v.Type() == lua.LTBool
	}
	plain := t.Metatable == lua.LNil && depth < maxFrozenDepth
	t.ForEach(func(key, value lua.LValue) {
		plain = plain && isPlain(key, maxFrozenDepth) && isPlain(value, depth+1)
	})
	return plain
}
